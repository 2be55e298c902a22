// Convolutions along three axes.

#include <utility>

#include "dlavp/compiler/match/lowering/resample.h"
#include "dlavp/compiler/match/lowering/weights.h"
#include "dlavp/compiler/match/rules/limits.h"
#include "dlavp/compiler/match/rules/rule.h"

namespace dlavp::compiler::matching {
namespace {

constexpr std::size_t depth_axis = 2;

/// For each plane of the result, gives the planes that its window covers, side by side as channels. Those of one group
/// stay together.
Built planes_as_channels(const Site& site) {
    Terms& terms = site.terms;
    const Shape& shape = terms.shape(site.operand());
    const operators::Window& window = site.attributes().window;
    const std::int64_t planes = site.shape()[depth_axis];
    const Held volume = terms.store(site.operand(), axis_layout(shape, 1));
    if (window.kernel[0] > 1) terms.set_readers(volume.cube, Readers::several);
    std::vector<ClassId> copies;
    for (std::int64_t tap = 0; tap < window.kernel[0]; ++tap) {
        AxisMap map;
        for (std::int64_t plane = 0; plane < planes; ++plane) {
            const std::int64_t index = plane * window.stride[0] + tap * window.dilation[0] - window.pad_begin[0];
            std::vector<Tap>& taps = map.outputs.emplace_back();
            if (index >= 0 && index < shape[depth_axis]) taps.push_back({.index = index});
        }
        const std::optional<Held> shifted = resample_axis(terms, volume, depth_axis, map);
        if (!shifted) return std::nullopt;
        copies.push_back(terms.fold(shifted->cube, shape[0] * planes * shape[3]));
    }
    const std::int64_t width = shape[1] / site.attributes().groups;
    std::vector<std::int64_t> order;
    for (std::int64_t first = 0; first < shape[1]; first += width) {
        for (std::int64_t tap = 0; tap < window.kernel[0]; ++tap) {
            for (const std::int64_t channel : index_range(tap * shape[1] + first, width)) order.push_back(channel);
        }
    }
    return select_channels(terms, join_channels(terms, copies), std::move(order));
}

Built convolve_by_planes(Site& site) {
    Terms& terms = site.terms;
    const Constant* weights = terms.constant(site.operand(1));
    const Constant* bias = site.operands().size() > 2 ? terms.constant(site.operand(2)) : nullptr;
    if (weights == nullptr || (site.operands().size() > 2 && bias == nullptr)) return std::nullopt;
    const Shape& shape = site.shape();
    const Shape& kernel = weights->values->shape;
    const std::int64_t planes = shape[0] * shape[depth_axis];
    const Built stack = std::max(planes, kernel[2]) <= most_pieces ? planes_as_channels(site) : std::nullopt;
    if (!stack) return site.refuse(limit::pieces, "it has " + std::to_string(planes) + " planes");
    if (planes > 1) terms.set_readers(*stack, Readers::several);

    Tensor flat = transposed(weights->values->values.data(), kernel, {0, 2, 1, 3, 4});
    flat.shape = {kernel[0], kernel[2] * kernel[1], kernel[3], kernel[4]};
    const operators::Window& window = site.attributes().window;
    const net::Convolution convolution{.weights = share(std::move(flat)),
                                       .weight_scales = kernel_scales(*weights, 0),
                                       .stride = {u32(window.stride[2]), u32(window.stride[1])},
                                       .dilation = {u32(window.dilation[2]), u32(window.dilation[1])},
                                       .groups = u32(site.attributes().groups)};
    const Reach reach{-window.pad_begin[1], -window.pad_begin[2], {u32(shape[4]), u32(shape[3]), u32(shape[1])}};
    const std::int64_t height = terms.shape(site.operand())[3];
    std::vector<ClassId> results;
    for (std::int64_t plane = 0; plane < planes; ++plane) {
        const ClassId result = convolve(terms, crop(terms, *stack, down, plane * height, height), convolution, reach);
        results.push_back(bias == nullptr ? result : scale_and_shift(terms, result, {}, bias->values->values));
    }
    return site.load(join(terms, std::move(results), down.axis), axis_layout(shape, 1));
}

constexpr Rule volumes[] = {
    {.name = "convolution-by-planes",
     .sort = Rule::Sort::semantic,
     .summary = "A 3-D convolution is a 2-D one for each plane, whose channels are the planes that its window covers.",
     .match = "(conv)",
     .when = [](const Site& site) { return site.shape().size() == 5; },
     .build = convolve_by_planes},
};

}  // namespace

std::span<const Rule> volume_rules() { return volumes; }

}  // namespace dlavp::compiler::matching
