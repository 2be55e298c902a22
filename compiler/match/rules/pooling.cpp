// Pools, of any size.

#include <algorithm>
#include <utility>

#include "dlavp/compiler/ir/program/limits.h"
#include "dlavp/compiler/match/lowering/resample.h"
#include "dlavp/compiler/match/rules/limits.h"
#include "dlavp/compiler/match/rules/windows.h"
#include "dlavp/compiler/match/terms/runnable.h"

namespace dlavp::compiler::matching {
namespace {

using arch::PoolMethod;

/// Says whether every window of the operator takes, or counts, what one of PDP's would.
bool is_plain_window(const Site& site) {
    const PlaneWindow window = plane_window(site);
    if (site.shape().size() > 4 || window.dilation != arch::Pair{} ||
        std::max(window.top, window.bottom) >= window.kernel.y ||
        std::max(window.left, window.right) >= window.kernel.x) {
        return false;
    }
    if (site.opcode() == Opcode::max_pool) return true;
    const auto& overhang = site.attributes().window.overhang;
    const bool is_padded = window.top + window.bottom + window.left + window.right > 0;
    return !is_padded || (site.attributes().counts_padding != 0 && overhang[0] + overhang[1] == 0);
}

Built direct_pool(Site& site) {
    const PlaneWindow window = plane_window(site);

    const net::Pool layer{.method = site.opcode() == Opcode::max_pool ? PoolMethod::max : PoolMethod::average,
                          .kernel = window.kernel,
                          .stride = window.stride,
                          .padding = {u32(window.left), u32(window.right), u32(window.top), u32(window.bottom)}};
    return for_each_sample(site, [&](ClassId cube) { return pool(site.terms, cube, layer); });
}

AxisMap averaging_map(const Site& site, std::size_t axis) {
    const operators::Window& window = site.attributes().window;
    const std::size_t spatial = axis - 2;
    const std::int64_t extent = site.terms.shape(site.operand())[axis];
    AxisMap map;
    for (std::int64_t output = 0; output < site.shape()[axis]; ++output) {
        std::vector<Tap>& taps = map.outputs.emplace_back();
        float counted = 0;
        for (std::int64_t tap = 0; tap < window.kernel[spatial]; ++tap) {
            const std::int64_t index =
                output * window.stride[spatial] + tap * window.dilation[spatial] - window.pad_begin[spatial];
            const bool is_inside = index >= 0 && index < extent;
            const bool is_padding = index < extent + window.pad_end[spatial] - window.overhang[spatial];
            if (is_inside) taps.push_back({.index = index});
            if (is_inside || (is_padding && site.attributes().counts_padding != 0)) ++counted;
        }
        for (Tap& tap : taps) tap.weight = 1 / counted;
    }
    return map;
}

Built average_by_regions(Site& site) {
    std::optional<Held> held = site.terms.store(site.operand(), axis_layout(site.terms.shape(site.operand()), 1));
    for (std::size_t axis = site.shape().size(); held && axis-- > 2;) {
        if (site.shape()[axis] * site.attributes().window.kernel[axis - 2] > most_made_up_weights) return std::nullopt;
        held = resample_axis(site.terms, *held, axis, averaging_map(site, axis));
    }
    if (!held)
        return site.refuse(limit::pieces, "its windows over " + dlavp::to_string(site.shape()) + " differ too often");
    return site.terms.load(*held);
}

/// Gives what one tap of every window reads. Where that is padding, the nearest tap that is not stands in for it.
std::optional<AxisMap> tap_map(const Site& site, std::size_t axis, std::int64_t tap) {
    const operators::Window& window = site.attributes().window;
    const std::int64_t extent = site.terms.shape(site.operand())[axis];
    const std::int64_t dilation = window.dilation[axis - 2];
    AxisMap map;
    for (std::int64_t output = 0; output < site.shape()[axis]; ++output) {
        const std::int64_t start = output * window.stride[axis - 2] - window.pad_begin[axis - 2];
        const std::int64_t first = ceil_div(std::max<std::int64_t>(-start, 0), dilation);
        const std::int64_t end = std::min<std::int64_t>(ceil_div(extent - start, dilation), window.kernel[axis - 2]);
        if (first >= end) return std::nullopt;
        map.outputs.push_back({{.index = start + std::clamp(tap, first, end - 1) * dilation}});
    }
    return map;
}

Built maximum_by_taps(Site& site) {
    Terms& terms = site.terms;
    Held held = terms.store(site.operand(), axis_layout(terms.shape(site.operand()), 1));
    for (std::size_t axis = site.shape().size(); axis-- > 2;) {
        terms.set_readers(held.cube, Readers::several);
        std::optional<Held> largest;
        const std::int64_t taps = site.attributes().window.kernel[axis - 2];
        for (std::int64_t tap = 0; tap < taps; ++tap) {
            const bool is_modest = taps <= program::longest_conv_kernel && site.shape()[axis] <= most_made_up_weights;
            const std::optional<AxisMap> map = is_modest ? tap_map(site, axis, tap) : std::nullopt;
            std::optional<Held> shifted = map ? resample_axis(terms, held, axis, *map) : std::nullopt;
            if (!shifted) return site.refuse(limit::pool_taps, "one of its windows is not");
            if (largest) {
                const ClassId operand = terms.fold(largest->cube, terms.size(shifted->cube).height);
                shifted->cube = combine(terms, shifted->cube, net::Combine::max, operand);
            }
            largest = shifted;
        }
        held = largest.value();
    }
    return terms.load(held);
}

/// Gives the part of a window that moves in one direction.
net::Pool only_along(const net::Pool& window, const Direction& direction) {
    net::Pool part{.method = window.method};
    part.kernel.*direction.step = window.kernel.*direction.step;
    part.stride.*direction.step = window.stride.*direction.step;
    part.padding.*direction.before = window.padding.*direction.before;
    part.padding.*direction.after = window.padding.*direction.after;
    return part;
}

ClassId weigh_window(Terms& terms, ClassId cube, const net::Pool& window, const arch::Size& output, float weight) {
    const std::vector<float> taps(std::size_t{window.kernel.x} * window.kernel.y, weight);
    net::Convolution convolution = depthwise(output.channels, taps, window.kernel.x);
    convolution.stride = window.stride;
    return convolve(terms, cube, std::move(convolution),
                    {-std::int64_t{window.padding.top}, -std::int64_t{window.padding.left}, output});
}

ClassId average_along(Terms& terms, ClassId cube, net::Pool window, const Direction& direction, std::uint32_t outputs) {
    constexpr std::uint32_t block = program::longest_conv_stride;
    std::uint32_t& taps = window.kernel.*direction.step;
    float weight = 1 / static_cast<float>(taps);
    arch::Size size = terms.size(cube);
    // A long window over everything is summed in blocks, and then the blocks' sums are.
    while (taps > program::longest_conv_kernel && taps == size.*direction.extent && window.padding == arch::Padding{}) {
        net::Pool blocks;
        blocks.kernel.*direction.step = blocks.stride.*direction.step = block;
        size.*direction.extent = taps = u32(ceil_div(taps, block));
        cube = weigh_window(terms, cube, blocks, size, 1.0F / block);
        weight *= block;
    }
    size.*direction.extent = outputs;
    return window == net::Pool{.method = window.method} ? cube : weigh_window(terms, cube, window, size, weight);
}

Built average_as_convolution(Site& site) {
    constexpr std::uint64_t largest_single_window = 64;
    const auto& window = site.root<net::Pool>();
    const Facts& input = site.terms.facts(site.operand());
    if (input.non_negative && !input.grid &&
        program::broken_limit(window.kernel, window.stride, window.padding) == nullptr) {
        // The rows' rounding errors average out, and a convolution over what is left needs far fewer weights.
        const ClassId rows = pool(site.terms, site.operand(), only_along(window, across));
        return average_along(site.terms, rows, only_along(window, down), down, site.size().height);
    }
    const std::uint64_t area = std::uint64_t{window.kernel.x} * window.kernel.y;
    if (area <= largest_single_window && std::max(window.kernel.x, window.kernel.y) <= program::longest_conv_kernel) {
        return weigh_window(site.terms, site.operand(), window, site.size(), 1 / static_cast<float>(area));
    }
    ClassId cube = site.operand();
    for (const Direction& direction : directions) {
        cube = average_along(site.terms, cube, only_along(window, direction), direction, site.size().*direction.extent);
    }
    return cube;
}

/// Two windows, of which PDP can take the first, that make up one.
std::pair<net::Pool, net::Pool> two_stages(const net::Pool& window, const Direction& direction, std::uint32_t extent) {
    net::Pool first{.method = window.method};
    net::Pool second = window;
    const std::uint32_t kernel = window.kernel.*direction.step;
    const std::uint32_t stride = window.stride.*direction.step;
    const bool is_padded = window.padding != arch::Padding{};
    const bool covers_all = kernel == extent && !is_padded;
    std::uint32_t block = program::longest_pool_kernel;
    while (!covers_all && block > 1 && (is_padded || kernel % block != 0 || stride % block != 0)) --block;
    if (block > 1) {
        first.kernel.*direction.step = first.stride.*direction.step = block;
        first.padding.*direction.after = covers_all ? (block - kernel % block) % block : 0;
        second.kernel.*direction.step = u32(ceil_div(kernel, block));
        second.stride.*direction.step = u32(ceil_div(stride, block));
        return {first, second};
    }
    const std::uint32_t reach = std::min(kernel, program::longest_pool_kernel) - 1;
    first.kernel.*direction.step = reach + 1;
    second.kernel.*direction.step -= reach;
    for (const auto side : {direction.before, direction.after}) {
        first.padding.*side = std::min(window.padding.*side, reach);
        second.padding.*side -= first.padding.*side;
    }
    return {first, second};
}

Built extremum_along(Terms& terms, ClassId cube, net::Pool window, const Direction& direction) {
    for (std::int64_t stages = 0; program::broken_limit(window.kernel, window.stride, window.padding) != nullptr;
         ++stages) {
        if (stages == most_pieces) return std::nullopt;
        const std::uint32_t extent = terms.size(cube).*direction.extent;
        if (window.kernel.*direction.step > 1) {
            const auto [first, second] = two_stages(window, direction, extent);
            cube = pool(terms, cube, first);
            window = second;
            continue;
        }
        // Only a long stride is left, so the outputs are picked one by one.
        if (extent / window.stride.*direction.step >= most_pieces) return std::nullopt;
        std::vector<ClassId> picked;
        for (std::uint32_t index = 0; index < extent; index += window.stride.*direction.step) {
            picked.push_back(crop(terms, cube, direction, index, 1));
        }
        return join(terms, std::move(picked), direction.axis);
    }
    return pool(terms, cube, window);
}

Built extremum_in_stages(Site& site) {
    Built cube = site.operand();
    for (const Direction& direction : directions) {
        if (cube) cube = extremum_along(site.terms, *cube, only_along(site.root<net::Pool>(), direction), direction);
    }
    return cube;
}

bool averages(const Site& site) { return site.root<net::Pool>().method == PoolMethod::average; }

constexpr Rule pools[] = {
    {.name = "pool",
     .summary = "PDP takes maxima and averages.",
     .match = "(max_pool|average_pool)",
     .when = is_plain_window,
     .build = direct_pool},
    {.name = "dilated-maximum",
     .sort = Rule::Sort::semantic,
     .summary = "A maximum that is dilated, or has three axes, compares shifted copies.",
     .match = "(max_pool)",
     .when = [](const Site& site) { return !is_plain_window(site); },
     .build = maximum_by_taps},
    {.name = "average-by-regions",
     .sort = Rule::Sort::semantic,
     .summary = "An average that leaves out its padding is a convolution for the middle, and others for the edges.",
     .match = "(average_pool)",
     .when = [](const Site& site) { return !is_plain_window(site); },
     .build = average_by_regions},
    {.name = "average-as-convolution",
     .summary = "An average that is too large for PDP, or too small for its input's scale, is a depthwise convolution.",
     .match = "(pdp)",
     .when = [](const Site& site) { return averages(site) && !can_run(site.terms, site.nodes.root); },
     .build = average_as_convolution},
    {.name = "extremum-in-stages",
     .sort = Rule::Sort::semantic,
     .summary = "A maximum or minimum over a large window is a chain of small ones.",
     .match = "(pdp)",
     .when = [](const Site& site) { return !averages(site) && !can_run(site.terms, site.nodes.root); },
     .build = extremum_in_stages},
};

}  // namespace

std::span<const Rule> pooling_rules() { return pools; }

}  // namespace dlavp::compiler::matching
