// Operators that resample each axis on its own.

#include <algorithm>
#include <cmath>
#include <functional>
#include <map>

#include "dlavp/compiler/match/lowering/resample.h"
#include "dlavp/compiler/match/rules/limits.h"
#include "dlavp/compiler/match/rules/rule.h"
#include "dlavp/firmware/operators/operators.h"

namespace dlavp::compiler::matching {
namespace {

using TapsOf = std::function<std::vector<Tap>(std::size_t axis, std::int64_t extent, std::int64_t output)>;

/// Gives nothing if the map would leave the axis as it is.
std::optional<AxisMap> map_of_axis(const TapsOf& taps_of, std::size_t axis, std::int64_t from, std::int64_t to) {
    AxisMap map;
    bool changes = from != to;
    for (std::int64_t output = 0; output < to; ++output) {
        const std::vector<Tap>& taps = map.outputs.emplace_back(taps_of(axis, from, output));
        changes = changes || taps.size() != 1 || taps[0].index != output;
    }
    return changes ? std::optional(std::move(map)) : std::nullopt;
}

/// `shape` has the operand's rank, and the result's elements.
Built resample_axes(Site& site, const Shape& shape, const TapsOf& taps_of, float fill = 0) {
    const auto refusal = [&] {
        return site.refuse(limit::pieces, "it makes " + dlavp::to_string(shape) + " irregularly");
    };
    Held held = site.held();
    // The last axis comes first, because copying single columns is the costliest step, and the tensor may yet grow.
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        if (shape[axis] > most_made_up_weights) return refusal();
        std::optional<AxisMap> map = map_of_axis(taps_of, axis, held.shape[axis], shape[axis]);
        if (!map) continue;
        map->fill = fill;
        if (!place_axis(held.shape, held.layout, axis)) {
            held = site.terms.store(site.terms.load(held), default_layout(held.shape));
        }
        const std::optional<Held> next = resample_axis(site.terms, held, axis, *map);
        if (!next) return refusal();
        held = *next;
    }
    return site.load(held.cube, held.layout);
}

Built slice_by_axes(Site& site) {
    const Attributes& slice = site.attributes();
    return resample_axes(site, site.shape(), [&](std::size_t axis, std::int64_t, std::int64_t output) {
        return std::vector<Tap>{{.index = slice.start[axis] + output * slice.step[axis]}};
    });
}

std::int64_t wrapped(std::int64_t index, std::int64_t period) { return (index % period + period) % period; }

std::vector<Tap> padded_taps(operators::PadMode mode, std::int64_t extent, std::int64_t index) {
    using operators::PadMode;
    if (index >= 0 && index < extent) return {{.index = index}};
    if (mode == PadMode::constant) return {};
    if (mode == PadMode::wrap) return {{.index = wrapped(index, extent)}};
    if (mode == PadMode::edge || extent == 1) return {{.index = index < 0 ? 0 : extent - 1}};
    const std::int64_t phase = wrapped(index, 2 * extent - 2);
    return {{.index = std::min(phase, 2 * extent - 2 - phase)}};
}

Built pad_by_axes(Site& site) {
    const Attributes& pad = site.attributes();
    const auto taps_of = [&](std::size_t axis, std::int64_t extent, std::int64_t output) {
        return padded_taps(pad.pad_mode, extent, output - pad.start[axis]);
    };
    return resample_axes(site, site.shape(), taps_of, pad.alpha);
}

Built tile_by_axes(Site& site) {
    return resample_axes(site, site.shape(), [](std::size_t, std::int64_t extent, std::int64_t output) {
        return std::vector<Tap>{{.index = output % extent}};
    });
}

Built gather_by_axes(Site& site) {
    const Constant* indices = site.terms.constant(site.operand(1));
    if (indices == nullptr) return site.refuse(limit::constant_parameters, "its indices are computed");
    const auto gathered_axis = static_cast<std::size_t>(site.attributes().axis);
    Shape shape = site.held().shape;
    shape[gathered_axis] = std::ssize(indices->values->values);
    return resample_axes(site, shape, [&](std::size_t axis, std::int64_t extent, std::int64_t output) {
        if (axis != gathered_axis) return std::vector<Tap>{{.index = output}};
        const auto last = static_cast<float>(extent - 1);
        const float index = std::fmin(std::fmax(indices->values->values[u32(output)], -last - 1), last);
        return std::vector<Tap>{{.index = wrapped(static_cast<std::int64_t>(index), extent)}};
    });
}

Built resize_by_axes(Site& site) {
    // Less than this is what remains of a weight of 0, or separates one from 1, after rounding the coordinates.
    constexpr float negligible = 1e-4F;
    return resample_axes(site, site.shape(), [&](std::size_t axis, std::int64_t extent, std::int64_t output) {
        const operators::Taps source =
            operators::resize_taps(site.attributes(), static_cast<std::int32_t>(axis), i32(extent), i32(output));
        std::map<std::int64_t, float> weights;
        for (std::int32_t tap = 0; tap < source.count; ++tap) weights[source.index[tap]] += source.weight[tap];
        std::vector<Tap> taps;
        for (const auto& [index, weight] : weights) {
            if (std::abs(weight) > negligible) taps.push_back({index, weight});
        }
        if (taps.size() == 1) taps[0].weight = 1;
        return taps;
    });
}

constexpr Rule resamplings[] = {
    {.name = "slice-by-axes",
     .sort = Rule::Sort::semantic,
     .summary = "A slice is a view, a selection of channels, or a pool of one element with a stride.",
     .match = "(slice (load))",
     .build = slice_by_axes},
    {.name = "pad-by-axes",
     .sort = Rule::Sort::semantic,
     .summary = "Padding is a border, or copies of the edges.",
     .match = "(pad (load))",
     .build = pad_by_axes},
    {.name = "tile-by-axes",
     .sort = Rule::Sort::semantic,
     .summary = "Tiling joins copies.",
     .match = "(tile (load))",
     .build = tile_by_axes},
    {.name = "gather-by-axes",
     .sort = Rule::Sort::semantic,
     .summary = "Gathering at constant indices joins slices, or selects channels.",
     .match = "(gather (load))",
     .build = gather_by_axes},
    {.name = "resize-by-axes",
     .sort = Rule::Sort::semantic,
     .summary = "Resizing interleaves copies (nearest) or depthwise convolutions (linear, cubic), axis by axis.",
     .match = "(resize (load))",
     .build = resize_by_axes},
};

}  // namespace

std::span<const Rule> resampling_rules() { return resamplings; }

}  // namespace dlavp::compiler::matching
