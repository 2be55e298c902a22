#include "dlavp/compiler/match/lowering/resample.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "dlavp/compiler/ir/program/limits.h"

namespace dlavp::compiler::matching {
namespace {

using Taps = std::vector<Tap>;

/// `count` outputs, each of which reads `stride` further on than the one before.
struct Run {
    const Taps* first = nullptr;
    std::int64_t count = 1;
    std::int64_t stride = 1;
};
/// These are the runs of every output whose index leaves the same remainder.
using Phases = std::vector<std::vector<Run>>;

bool extend_run(Run& run, const Taps& taps) {
    // Resizing derives its weights from rounded coordinates, so they repeat only nearly.
    constexpr float tolerance = 2e-4F;
    if (taps.size() != run.first->size()) return false;
    const std::int64_t stride = run.count > 1 || taps.empty() ? run.stride : taps[0].index - (*run.first)[0].index;
    const auto follows = [&](const Tap& tap, const Tap& first) {
        return tap.index == first.index + run.count * stride && std::abs(tap.weight - first.weight) <= tolerance;
    };
    if (stride < 1 || !std::ranges::equal(taps, *run.first, follows)) return false;
    if (taps.size() > 1 && stride > program::longest_conv_stride) return false;
    run.stride = stride;
    ++run.count;
    return true;
}

/// All phases get equally many outputs: the short ones repeat their last.
Phases find_runs(const std::vector<Taps>& outputs, std::size_t period) {
    Phases phases(period);
    for (std::size_t index = 0; index < outputs.size() || index % period != 0; ++index) {
        const Taps& taps = outputs[index < outputs.size() ? index : index - period];
        std::vector<Run>& runs = phases[index % period];
        if (runs.empty() || !extend_run(runs.back(), taps)) runs.push_back({.first = &taps});
    }
    return phases;
}

std::size_t run_count(const Phases& phases) {
    std::size_t count = 0;
    for (const std::vector<Run>& runs : phases) count += runs.size();
    return count;
}

Phases fewest_runs(const std::vector<Taps>& outputs) {
    constexpr std::size_t longest_period = 64;
    Phases best = find_runs(outputs, 1);
    for (std::size_t period = 2; period < run_count(best) && period <= longest_period; ++period) {
        Phases phases = find_runs(outputs, period);
        if (run_count(phases) < run_count(best)) best = std::move(phases);
    }
    return best;
}

bool only_copies(const Taps& taps) { return taps.empty() || (taps.size() == 1 && taps[0].weight == 1); }

ClassId compute_run(Terms& terms, ClassId cube, const Direction& direction, const Run& run, float fill) {
    const Taps& taps = *run.first;
    Reach reach{.output = terms.size(cube)};
    reach.output.*direction.extent = u32(run.count);
    if (taps.empty()) return filled(terms, reach.output, fill);
    const std::int64_t start = taps[0].index;
    if (only_copies(taps)) {
        net::Pool every_nth;
        every_nth.stride.*direction.step = u32(run.stride);
        return pool(terms, crop(terms, cube, direction, start, (run.count - 1) * run.stride + 1), every_nth);
    }
    std::int64_t dilation = 0;
    for (const Tap& tap : taps) dilation = std::gcd(dilation, tap.index - start);
    dilation = std::max<std::int64_t>(dilation, 1);
    const std::int64_t length = (taps.back().index - start) / dilation + 1;
    std::vector<float> weights(u32(length));
    for (const Tap& tap : taps) weights[u32((tap.index - start) / dilation)] = tap.weight;
    net::Convolution convolution = depthwise(reach.output.channels, weights, direction.axis == down.axis ? 1 : length);
    convolution.stride.*direction.step = u32(run.stride);
    convolution.dilation.*direction.step = u32(dilation);
    reach.start(direction) = start;
    return convolve(terms, cube, std::move(convolution), reach);
}

std::optional<ClassId> resample_runs(Terms& terms, ClassId cube, const Direction& direction, const AxisMap& map) {
    const Phases phases = fewest_runs(map.outputs);
    if (std::cmp_greater(run_count(phases), most_pieces)) return std::nullopt;
    std::vector<ClassId> computed;
    for (const std::vector<Run>& runs : phases) {
        std::vector<ClassId> parts;
        parts.reserve(runs.size());
        for (const Run& run : runs) parts.push_back(compute_run(terms, cube, direction, run, map.fill));
        computed.push_back(join(terms, std::move(parts), direction.axis));
    }
    const arch::Size phase = terms.size(computed[0]);
    const bool by_rows = direction.axis == down.axis;
    const ClassId woven = weave(terms, computed, by_rows ? phase.height : std::int64_t{phase.height} * phase.width);
    const ClassId whole = terms.fold(woven, phase.height * (by_rows ? std::ssize(phases) : 1));
    return crop(terms, whole, direction, 0, std::ssize(map.outputs));
}

/// Gives the map for a longer axis, of which the mapped one is a factor: `outer` x `extent` x `inner`.
std::optional<AxisMap> widen(const AxisMap& map, std::int64_t outer, std::int64_t extent, std::int64_t inner) {
    if (outer * std::ssize(map.outputs) * inner > most_made_up_weights) return std::nullopt;
    AxisMap wide{.fill = map.fill};
    for (std::int64_t block = 0; block < outer; ++block) {
        for (const Taps& taps : map.outputs) {
            for (std::int64_t offset = 0; offset < inner; ++offset) {
                for (Tap& tap : wide.outputs.emplace_back(taps))
                    tap.index = (block * extent + tap.index) * inner + offset;
            }
        }
    }
    return wide;
}

std::optional<ClassId> resample_channels(Terms& terms, ClassId cube, const AxisMap& map) {
    std::vector<float> bias;
    for (const Taps& taps : map.outputs) bias.push_back(taps.empty() ? map.fill : 0);
    if (std::ranges::all_of(map.outputs, only_copies)) {
        std::vector<std::int64_t> channels;
        for (const Taps& taps : map.outputs) channels.push_back(taps.empty() ? Select::zeros : taps[0].index);
        return scale_and_shift(terms, select_channels(terms, cube, std::move(channels)), {}, bias);
    }
    const std::int64_t channels = terms.size(cube).channels;
    const Shape shape{std::ssize(map.outputs), channels, 1, 1};
    if (element_count(shape) > most_made_up_weights) return std::nullopt;
    Tensor weights{shape, std::vector<float>(u32(element_count(shape)))};
    for (std::int64_t kernel = 0; kernel < shape[0]; ++kernel) {
        for (const Tap& tap : map.outputs[u32(kernel)]) weights.values[u32(kernel * channels + tap.index)] = tap.weight;
    }
    return scale_and_shift(terms, mix_channels(terms, cube, share(std::move(weights))), {}, bias);
}

/// The positions are `outer` x `extent` x `inner`.
std::optional<ClassId> resample_positions(Terms& terms, ClassId cube, const AxisMap& map, std::int64_t extent,
                                          std::int64_t inner) {
    const std::int64_t outer = static_cast<std::int64_t>(terms.size(cube).positions()) / (extent * inner);
    const bool is_height = outer == 1 && (inner > 1 || (extent > 1 && terms.size(cube).height == extent));
    if (is_height) return resample(terms, terms.fold(cube, extent), down, map);
    if (inner == 1) return resample(terms, terms.fold(cube, outer), across, map);
    const bool by_rows = outer <= inner;
    const std::optional<AxisMap> wide = widen(map, by_rows ? outer : 1, extent, by_rows ? 1 : inner);
    if (!wide) return std::nullopt;
    return resample(terms, terms.fold(cube, by_rows ? outer * extent : outer), by_rows ? down : across, *wide);
}

}  // namespace

std::optional<ClassId> resample(Terms& terms, ClassId cube, const Direction& direction, const AxisMap& map) {
    const auto has_taps = [](const Taps& taps) { return !taps.empty(); };
    const auto first = std::find_if(map.outputs.begin(), map.outputs.end(), has_taps);
    const auto last = std::find_if(map.outputs.rbegin(), map.outputs.rend(), has_taps).base();
    if (first >= last) return resample_runs(terms, cube, direction, map);

    // Margins become a border, which a later window can take over as its padding.
    const std::optional<ClassId> core = resample_runs(terms, cube, direction, {{first, last}, map.fill});
    Border border{.value = map.fill};
    border.padding.*direction.before = u32(first - map.outputs.begin());
    border.padding.*direction.after = u32(map.outputs.end() - last);
    if (!core || border.padding == arch::Padding{}) return core;
    arch::Size size = terms.size(*core);
    size.*direction.extent = u32(std::ssize(map.outputs));
    return terms.add_cube(border, size, {*core});
}

std::optional<Held> resample_axis(Terms& terms, const Held& held, std::size_t axis, const AxisMap& map) {
    const std::int64_t extent = held.shape[axis];
    // A lone channel can lie on any axis of extent 1. The usual one is axis 1.
    const bool is_lone_channel = held.layout.channels == 1 && extent == 1 && axis == 1;
    const Layout layout = is_lone_channel ? axis_layout(held.shape, axis) : held.layout;
    const std::optional<AxisPlace> place = is_lone_channel ? AxisPlace{} : place_axis(held.shape, layout, axis);
    if (!place) return std::nullopt;

    std::optional<ClassId> cube;
    if (place->among != AxisPlace::Among::channels) {
        cube = resample_positions(terms, held.cube, map, extent, place->stride);
    } else if (const auto wide = widen(map, layout.channels / (extent * place->stride), extent, place->stride)) {
        cube = resample_channels(terms, held.cube, *wide);
    }
    if (!cube) return std::nullopt;
    Held result{*cube, held.shape, place->resized(layout, extent, std::ssize(map.outputs))};
    result.shape[axis] = std::ssize(map.outputs);
    return result;
}

}  // namespace dlavp::compiler::matching
