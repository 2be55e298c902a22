// Sums, means and extremes over whole axes.

#include <algorithm>
#include <utility>

#include "dlavp/compiler/match/lowering/weights.h"
#include "dlavp/compiler/match/rules/limits.h"
#include "dlavp/compiler/match/rules/rule.h"

namespace dlavp::compiler::matching {
namespace {

using arch::PoolMethod;

PoolMethod method_of_reduction(Opcode opcode) {
    if (opcode == Opcode::reduce_max) return PoolMethod::max;
    return opcode == Opcode::reduce_min ? PoolMethod::min : PoolMethod::average;
}

bool is_reduced(const Site& site, const Factor& factor) { return (site.attributes().axes >> factor.axis & 1U) != 0; }

ClassId reduce_positions(const Site& site, ClassId cube, const Factors& positions) {
    Terms& terms = site.terms;
    const PoolMethod method = method_of_reduction(site.opcode());
    if (std::ranges::all_of(positions, [&](const Factor& factor) { return is_reduced(site, factor); })) {
        return pool(terms, cube, {.method = method, .kernel = {terms.size(cube).width, terms.size(cube).height}});
    }
    std::int64_t inner = 1;
    for (auto factor = positions.rbegin(); factor != positions.rend(); ++factor) {
        const auto runs = static_cast<std::int64_t>(terms.size(cube).positions()) / inner;
        const std::uint32_t extent = u32(factor->extent);
        if (!is_reduced(site, *factor)) {
            inner *= extent;
        } else if (inner == 1) {
            cube = pool(terms, terms.fold(cube, runs / extent), {.method = method, .kernel = {extent, 1}});
        } else {
            cube =
                pool(terms, terms.fold(cube, runs), {.method = method, .kernel = {1, extent}, .stride = {1, extent}});
        }
    }
    return cube;
}

/// Output channel k reduces the channels `kept[k] + reduced[i]`.
Built reduce_channels(const Site& site, ClassId cube, const std::vector<std::int64_t>& kept,
                      const std::vector<std::int64_t>& reduced) {
    Terms& terms = site.terms;
    const PoolMethod method = method_of_reduction(site.opcode());
    const std::int64_t width = std::ssize(kept);
    std::int64_t count = std::ssize(reduced);
    if (count == 1) return cube;
    if (method == PoolMethod::average) {
        if (width * width * count > most_made_up_weights) return std::nullopt;
        Tensor weights{{width, width * count, 1, 1}, std::vector<float>(u32(width * width * count))};
        for (std::int64_t kernel = 0; kernel < width; ++kernel) {
            for (const std::int64_t offset : reduced) {
                weights.values[u32(kernel * width * count + kept[u32(kernel)] + offset)] =
                    1 / static_cast<float>(count);
            }
        }
        return mix_channels(terms, cube, share(std::move(weights)));
    }
    std::vector<std::int64_t> order;
    for (const std::int64_t offset : reduced) {
        for (const std::int64_t channel : kept) order.push_back(channel + offset);
    }
    // Halves are compared until one is left. Of an odd count, both take the middle one.
    for (cube = select_channels(terms, cube, order); count > 1; count = ceil_div(count, 2)) {
        terms.set_readers(cube, Readers::several);
        const std::int64_t half = ceil_div(count, 2) * width;
        cube = combine(terms, select_channels(terms, cube, index_range(count * width - half, half)),
                       method == PoolMethod::max ? net::Combine::max : net::Combine::min,
                       select_channels(terms, cube, index_range(0, half)));
    }
    return cube;
}

Built reduction_as_pool(Site& site) {
    const Held held = site.held();
    std::optional<Factors> factors = factorise(held.shape, held.layout);
    if (!factors) return site.refuse(limit::pieces, "its axes are mixed in " + dlavp::to_string(held.shape));
    Factors kept;
    Factors reduced;
    for (Factor factor : channels_of(*factors)) {
        factor.stride /= held.layout.inner;
        (is_reduced(site, factor) ? reduced : kept).push_back(factor);
    }
    Built cube = reduce_channels(site, reduce_positions(site, held.cube, positions_of(*factors)), offsets_of(kept),
                                 offsets_of(reduced));
    if (!cube) return std::nullopt;
    if (site.opcode() == Opcode::reduce_sum) {
        const std::int64_t count = element_count(held.shape) / element_count(site.shape());
        cube = scale_and_shift(site.terms, *cube, {static_cast<float>(count)}, {});
    }
    std::erase_if(*factors, [&](const Factor& factor) { return is_reduced(site, factor); });
    return site.load(*cube, layout_of(*factors).value_or(Layout{}));
}

constexpr Rule reductions[] = {
    {.name = "reduction-as-pool",
     .sort = Rule::Sort::semantic,
     .summary = "A reduction is a pool over positions, and a convolution or a tree of comparisons over channels.",
     .match = "(reduce_mean|reduce_sum|reduce_max|reduce_min (load))",
     .build = reduction_as_pool},
};

}  // namespace

std::span<const Rule> reduction_rules() { return reductions; }

}  // namespace dlavp::compiler::matching
