// Convolutions and transposed convolutions, of any size. See oversize.cpp for those beyond the hardware's limits.

#include <algorithm>
#include <numeric>
#include <utility>

#include "dlavp/compiler/match/lowering/resample.h"
#include "dlavp/compiler/match/lowering/rubik.h"
#include "dlavp/compiler/match/lowering/weights.h"
#include "dlavp/compiler/match/rules/limits.h"
#include "dlavp/compiler/match/rules/windows.h"

namespace dlavp::compiler::matching {
namespace {

bool has_constant_weights(const Site& site) {
    for (std::size_t slot = 1; slot < site.operands().size(); ++slot) {
        if (site.terms.constant(site.operand(slot)) == nullptr) return false;
    }
    return true;
}

ClassId add_bias(const Site& site, ClassId cube) {
    if (site.operands().size() < 3) return cube;
    return scale_and_shift(site.terms, cube, {}, site.terms.constant(site.operand(2))->values->values);
}

Built direct_convolution(Site& site) {
    if (!has_constant_weights(site)) return site.refuse(limit::constant_weights, "one of them is computed");
    const Constant& weights = *site.terms.constant(site.operand(1));
    const Shape& shape = weights.values->shape;
    const PlaneWindow window = plane_window(site);
    const net::Convolution convolution{
        .weights = shape.size() == 3 ? reshaped(weights.values, {shape[0], shape[1], 1, shape[2]}) : weights.values,
        .weight_scales = kernel_scales(weights, 0),
        .stride = window.stride,
        .dilation = window.dilation,
        .groups = u32(site.attributes().groups)};
    const Reach reach{.row = -window.top, .column = -window.left, .output = sample_size(site.shape())};
    return for_each_sample(
        site, [&](ClassId cube) { return add_bias(site, convolve(site.terms, cube, convolution, reach)); });
}

bool slides_over_channels(const Site& site) {
    const Held held = site.held();
    return has_constant_weights(site) && held.shape.size() == 3 && held.shape[1] == 1 && site.shape()[1] == 1 &&
           held.layout == Layout{held.shape[2], 1} && held.shape[2] > 1 &&
           site.shape()[2] * std::max<std::int64_t>(held.shape[2], site.attributes().window.kernel[0]) <=
               most_made_up_weights;
}

Built convolve_over_channels(Site& site) {
    const Held held = site.held();
    const operators::Window& window = site.attributes().window;
    const std::vector<float>& weights = site.terms.constant(site.operand(1))->values->values;
    AxisMap map;
    for (std::int64_t output = 0; output < site.shape()[2]; ++output) {
        std::vector<Tap>& taps = map.outputs.emplace_back();
        for (std::int64_t tap = 0; tap < window.kernel[0]; ++tap) {
            const std::int64_t index = output * window.stride[0] + tap * window.dilation[0] - window.pad_begin[0];
            if (index >= 0 && index < held.shape[2]) taps.push_back({index, weights[u32(tap)]});
        }
    }
    const std::optional<Held> result = resample_axis(site.terms, held, 2, map);
    return result ? Built(site.load(add_bias(site, result->cube), result->layout)) : std::nullopt;
}

/// These are the taps of a transposed convolution that reach the outputs `phase`, `phase + stride` and so on. They make
/// an ordinary convolution.
struct PhaseTaps {
    std::vector<std::int64_t> taps{};
    std::int64_t start = 0;
    std::uint32_t dilation = 1;
};

PhaseTaps phase_taps(const PlaneWindow& window, const Direction& direction, std::int64_t phase) {
    const std::int64_t stride = window.stride.*direction.step;
    const std::int64_t dilation = window.dilation.*direction.step;
    const std::int64_t cropped = direction.axis == down.axis ? window.top : window.left;
    PhaseTaps result{.dilation = u32(dilation / std::gcd(dilation, stride))};
    for (std::int64_t tap = window.kernel.*direction.step; tap-- > 0;) {
        const std::int64_t distance = phase + cropped - tap * dilation;
        if (distance % stride != 0) continue;
        if (result.taps.empty()) result.start = distance / stride;
        result.taps.push_back(tap);
    }
    if (result.taps.empty()) result.taps.push_back(Select::zeros);
    return result;
}

ClassId convolve_by_phases(const Site& site, const Tensor& kernels, ClassId cube) {
    Terms& terms = site.terms;
    const PlaneWindow window = plane_window(site);
    const arch::Size output = sample_size(site.shape());
    const arch::Size phase{u32(ceil_div(output.width, window.stride.x)), u32(ceil_div(output.height, window.stride.y)),
                           output.channels};
    // Rows are woven first, because a layer can write every n-th row, but not every n-th column.
    std::vector<ClassId> columns;
    for (std::int64_t phase_x = 0; phase_x < window.stride.x; ++phase_x) {
        const PhaseTaps x = phase_taps(window, across, phase_x);
        std::vector<ClassId> rows;
        for (std::int64_t phase_y = 0; phase_y < window.stride.y; ++phase_y) {
            const PhaseTaps y = phase_taps(window, down, phase_y);
            const net::Convolution convolution{.weights = share(gathered(gathered(kernels, 2, y.taps), 3, x.taps)),
                                               .dilation = {x.dilation, y.dilation},
                                               .groups = u32(site.attributes().groups)};
            rows.push_back(add_bias(site, convolve(terms, cube, convolution, {y.start, x.start, phase})));
        }
        columns.push_back(weave(terms, std::move(rows), phase.height));
    }
    const std::int64_t height = std::int64_t{phase.height} * window.stride.y;
    return box(terms, terms.fold(weave(terms, std::move(columns), height * phase.width), height), {}, output);
}

/// These are the taps of every phase, within one window that covers them all.
struct SharedWindow {
    std::int64_t start = 0;
    std::vector<std::vector<std::int64_t>> taps{};
};

SharedWindow shared_window(const PlaneWindow& window, const Direction& direction) {
    std::vector<PhaseTaps> phases;
    for (std::int64_t phase = 0; phase < window.stride.*direction.step; ++phase) {
        phases.push_back(phase_taps(window, direction, phase));
    }
    SharedWindow shared{.start = std::ranges::min(phases, {}, &PhaseTaps::start).start};
    std::size_t length = 0;
    for (const PhaseTaps& phase : phases) {
        std::vector<std::int64_t>& taps = shared.taps.emplace_back(u32(phase.start - shared.start), Select::zeros);
        taps.insert(taps.end(), phase.taps.begin(), phase.taps.end());
        length = std::max(length, taps.size());
    }
    for (std::vector<std::int64_t>& taps : shared.taps) taps.resize(length, Select::zeros);
    return shared;
}

/// The kernels of each phase start on an atom. Those in the gaps repeat real ones, so they widen no range.
ClassId convolve_all_phases(const Site& site, const Tensor& kernels, ClassId cube) {
    Terms& terms = site.terms;
    const PlaneWindow window = plane_window(site);
    const arch::Size output = sample_size(site.shape());
    std::vector<std::int64_t> block = index_range(0, net::whole_atoms(output.channels, terms.target().channel_atom()));
    for (std::int64_t& kernel : block) kernel %= output.channels;
    const SharedWindow x = shared_window(window, across);
    const SharedWindow y = shared_window(window, down);
    Tensor stacked{{0, kernels.shape[1], std::ssize(y.taps[0]), std::ssize(x.taps[0])}, {}};
    for (const std::vector<std::int64_t>& rows : y.taps) {
        for (const std::vector<std::int64_t>& columns : x.taps) {
            const Tensor phase = gathered(gathered(gathered(kernels, 2, rows), 3, columns), 0, block);
            stacked.values.insert(stacked.values.end(), phase.values.begin(), phase.values.end());
            stacked.shape[0] += phase.shape[0];
        }
    }
    const arch::Size phases{u32(ceil_div(output.width, window.stride.x)), u32(ceil_div(output.height, window.stride.y)),
                            u32(stacked.shape[0])};
    cube = convolve(terms, cube, {.weights = share(std::move(stacked))}, {y.start, x.start, phases});
    if (site.operands().size() > 2) {
        const std::vector<float>& own = site.terms.constant(site.operand(2))->values->values;
        std::vector<float> bias(phases.channels);
        for (std::size_t c = 0; c < bias.size(); ++c) bias[c] = own[u32(block[c % block.size()])];
        cube = scale_and_shift(terms, cube, {}, std::move(bias));
    }
    return box(terms, fill_cells(terms, cube, net::Rubik::Mode::contract, window.stride, output.channels), {}, output);
}

bool phases_can_share_a_layer(const Site& site) {
    if (site.shape().size() > 4 || site.attributes().groups != 1) return false;
    const PlaneWindow window = plane_window(site);
    return window.stride != arch::Pair{} && window.dilation == arch::Pair{} &&
           can_contract(site.terms.target(), window.stride, u32(site.shape()[1]));
}

template <ClassId (*convolve_sample)(const Site&, const Tensor&, ClassId)>
Built transposed_convolution(Site& site) {
    if (!has_constant_weights(site)) return site.refuse(limit::constant_weights, "one of them is computed");
    if (site.shape().size() > 4) return site.refuse(limit::two_axes, "its result is " + dlavp::to_string(site.shape()));
    const PlaneWindow window = plane_window(site);
    const std::int64_t phases = std::int64_t{window.stride.x} * window.stride.y;
    if (phases > most_pieces) return site.refuse(limit::pieces, "its strides make " + std::to_string(phases));
    const Tensor& weights = *site.terms.constant(site.operand(1))->values;
    const std::int64_t groups = site.attributes().groups;
    const std::int64_t channels = weights.shape[0] / groups;
    Tensor kernels = transposed(weights.values.data(),
                                {groups, channels, weights.shape[1], stride_of(weights.shape, 1)}, {0, 2, 1, 3});
    kernels.shape = {site.shape()[1], channels, window.kernel.y, window.kernel.x};
    return for_each_sample(site, [&](ClassId cube) { return convolve_sample(site, kernels, cube); });
}

constexpr Rule convolutions[] = {
    {.name = "convolution",
     .summary = "A convolution in one or two dimensions, with any groups, runs on the MAC array.",
     .match = "(conv)",
     .build = direct_convolution},
    {.name = "convolution-over-channels",
     .sort = Rule::Sort::semantic,
     .summary = "One that slides over what a cube holds as channels, as in channel attention, is a banded matrix.",
     .match = "(conv (load))",
     .when = slides_over_channels,
     .build = convolve_over_channels},
    {.name = "transposed-convolution-by-phases",
     .sort = Rule::Sort::semantic,
     .summary = "A transposed convolution is an ordinary one for each phase of its stride, interleaved.",
     .match = "(conv_transpose)",
     .build = transposed_convolution<convolve_by_phases>},
    {.name = "transposed-convolution-in-rubik",
     .sort = Rule::Sort::semantic,
     .summary = "Or one convolution has the kernels of all phases, and RUBIK contracts its channels.",
     .match = "(conv_transpose)",
     .when = phases_can_share_a_layer,
     .build = transposed_convolution<convolve_all_phases>},
};

}  // namespace

std::span<const Rule> convolution_rules() { return convolutions; }

}  // namespace dlavp::compiler::matching
