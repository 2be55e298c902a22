// Between tensors and cubes.

#include <algorithm>
#include <cmath>

#include "dlavp/compiler/ir/network/evaluate.h"
#include "dlavp/compiler/match/lowering/rearrange.h"
#include "dlavp/compiler/match/rules/limits.h"
#include "dlavp/compiler/match/rules/rule.h"

namespace dlavp::compiler::matching {
namespace {

Layout stored_layout(const Site& site) { return {site.size().channels, site.root<Store>().inner}; }

Built store_constant(Site& site) {
    const Tensor& values = *site.inner<Constant>().values;
    const auto odd = std::ranges::find_if_not(values.values, [](float value) { return std::isfinite(value); });
    if (odd != values.values.end()) return site.refuse(limit::finite, "one is " + std::to_string(*odd));
    const net::View view{values.shape, site.root<Store>().inner};
    return site.terms.add_cube(Constant{.values = share(net::to_cube(values, view, site.size()))}, site.size());
}

bool is_held_otherwise(const Site& site) {
    const std::vector<Held> holders = site.terms.holders(site.operand());
    return std::ranges::none_of(holders, [&](const Held& held) { return held.layout == stored_layout(site); });
}

Built move_between(Terms& terms, ClassId cube, const Layout& from, const Layout& to) {
    std::optional<Factors> factors = factorise({element_count(terms.shape(cube))}, from);
    if (factors) factors = aim_at(*factors, to);
    if (factors) return rearrange(terms, cube, *factors);
    // Layouts that cut the elements unevenly, such as 4 channels and 6, meet in that of a single channel.
    const Built flat = move_between(terms, cube, from, {});
    return flat ? move_between(terms, *flat, {}, to) : std::nullopt;
}

Built change_layout(Site& site) {
    const Held held = site.held();
    const Built cube = move_between(site.terms, held.cube, held.layout, stored_layout(site));
    if (!cube)
        return site.refuse(limit::pieces, "it needs other channels of a " + dlavp::to_string(held.shape) + " tensor");
    return site.terms.fold(*cube, site.size().height);
}

constexpr Rule conversions[] = {
    {.name = "identity",
     .summary = "An identity is its operand.",
     .match = "(identity ?x)",
     .build = "?x",
     .effect = Rule::Effect::replaces},
    {.name = "reshape-as-layout",
     .summary = "A reshaped tensor is held by the same cube.",
     .match = "(reshape (?load:load ?cube))",
     .build = "(?load ?cube)"},
    {.name = "store-cancels-load",
     .summary = "A tensor that a cube holds needs no converting to the same layout.",
     .match = "(store (load))",
     .when = [](const Site& site) { return site.held().layout == stored_layout(site); },
     .build = [](Site& site) -> Built { return site.terms.fold(site.held().cube, site.size().height); }},
    {.name = "change-layout",
     .sort = Rule::Sort::semantic,
     .summary = "Copies and selections trade channels for positions.",
     .match = "(store (load))",
     .when = is_held_otherwise,
     .build = change_layout},
    {.name = "store-constant",
     .summary = "Constants are laid out at compile time.",
     .match = "(store (constant))",
     .build = store_constant},
    {.name = "output-from-cube",
     .summary = "The platform reads channels-first and channels-last outputs from feature data.",
     .match = "(output (load))",
     .when = [](const Site& site) { return suits_port(site.shape(), site.held().layout); },
     .build = [](Site& site) -> Built {
         const Output output{site.root<Output>().index, site.held().layout.inner};
         return site.terms.add_tensor(output, site.shape(), {site.held().cube});
     }},
    {.name = "output-in-plain-layout",
     .sort = Rule::Sort::semantic,
     .summary = "Any other output is rearranged first.",
     .match = "(output (load))",
     .when = [](const Site& site) { return !suits_port(site.shape(), site.held().layout); },
     .build = [](Site& site) -> Built {
         const Held plain = site.terms.store(site.operand(), default_layout(site.shape()));
         return site.terms.add_tensor(Output{site.root<Output>().index, plain.layout.inner}, site.shape(),
                                      {plain.cube});
     }},
    {.name = "already-rounded",
     .summary = "Values that lie on a quantised model's grid need no rounding to it.",
     .match = "(round_to_grid (?x:load))",
     .when = [](const Site& site) { return site.terms.facts(site.held().cube).grid == site.root<Round>().grid; },
     .build = "?x",
     .effect = Rule::Effect::replaces},
    {.name = "round-in-converter",
     .summary = "SDP's converter rounds to a quantised model's grid.",
     .match = "(round_to_grid (load))",
     .build = [](Site& site) -> Built {
         const Held held = site.held();
         const LayerTerm copy{.grid = site.root<Round>().grid};
         return site.load(site.terms.add_cube(copy, site.terms.size(held.cube), {held.cube}), held.layout);
     }},
};

}  // namespace

std::span<const Rule> conversion_rules() { return conversions; }

}  // namespace dlavp::compiler::matching
