// Interleaving with RUBIK, and moving element-wise work in front of it.

#include <algorithm>
#include <utility>

#include "dlavp/compiler/match/lowering/cubes.h"
#include "dlavp/compiler/match/lowering/rubik.h"
#include "dlavp/compiler/match/rules/rule.h"

namespace dlavp::compiler::matching {
namespace {

using RubikMode = net::Rubik::Mode;

Built interleave_in_rubik(Site& site) {
    Terms& terms = site.terms;
    std::optional<Interleaving> found = find_interleaving(terms, site.nodes.root);
    if (!found) return std::nullopt;
    const std::uint32_t height = terms.size(found->parts[0]).height;
    for (ClassId& part : found->parts) part = terms.fold(part, height);
    const ClassId blocks = join(terms, std::move(found->parts), net::Concat::Axis::channels);
    const ClassId cells = fill_cells(terms, blocks, found->rubik.mode, found->rubik.cell, site.size().channels);
    return terms.fold(cells, site.size().height);
}

Built repeat_once(Site& site) {
    const auto& outer = site.root<net::Rubik>();
    const auto& inner = site.inner<net::Rubik>();
    const arch::Pair cell{outer.cell.x * inner.cell.x, outer.cell.y * inner.cell.y};
    if (outer.mode != RubikMode::repeat || inner.mode != RubikMode::repeat ||
        !can_contract(site.terms.target(), cell, 1)) {
        return std::nullopt;
    }
    return fill_cells(site.terms, site.inner_operand(), RubikMode::repeat, cell, site.size().channels);
}

bool maps_what_is_contracted(const Site& site) {
    const auto& sdp = site.root<net::Sdp>();
    const auto is_join = [&](NodeId member) { return site.terms.term(member).get<net::Concat>() != nullptr; };
    // Joined blocks are mapped one by one, before they are interleaved.
    return !sdp.convolution && sdp.combine == net::Combine::none && site.inner_has_one_reader() &&
           site.inner<net::Rubik>().mode == RubikMode::contract &&
           std::ranges::none_of(site.terms.graph().members(site.inner_operand()), is_join);
}

Built map_before_contracting(Site& site) {
    Terms& terms = site.terms;
    const arch::Size blocks = terms.size(site.inner_operand());
    const std::size_t channels = site.size().channels;
    const std::size_t block = net::whole_atoms(site.size().channels, terms.target().channel_atom());
    LayerTerm layer = site.root<LayerTerm>();
    auto& sdp = std::get<net::Sdp>(layer.operation);
    for (std::vector<float>* values : {&sdp.scale, &sdp.bias, &sdp.activation.slopes}) {
        if (values->size() != channels) continue;
        values->resize(blocks.channels);
        for (std::size_t c = channels; c < blocks.channels; ++c) (*values)[c] = (*values)[c % block % channels];
    }
    const ClassId mapped = terms.add_cube(std::move(layer), blocks, {site.inner_operand()});
    terms.attribute_to(terms.origins(site.nodes.inner));
    return terms.add_layer(site.inner<net::Rubik>(), site.size(), {mapped});
}

constexpr Rule interleavings[] = {
    {.name = "interleave-in-rubik",
     .sort = Rule::Sort::semantic,
     .summary = "RUBIK interleaves or repeats positions in one pass, where SDP would copy each part.",
     .match = "(join)",
     .build = interleave_in_rubik},
    {.name = "repeat-once",
     .sort = Rule::Sort::semantic,
     .summary = "It repeats columns and rows at once.",
     .match = "(rubik (rubik))",
     .build = repeat_once},
    {.name = "map-before-contracting",
     .sort = Rule::Sort::semantic,
     .summary = "Element-wise work can be done on the blocks of channels that RUBIK interleaves.",
     .match = "(sdp (rubik))",
     .when = maps_what_is_contracted,
     .build = map_before_contracting},
};

}  // namespace

std::span<const Rule> interleaving_rules() { return interleavings; }

}  // namespace dlavp::compiler::matching
