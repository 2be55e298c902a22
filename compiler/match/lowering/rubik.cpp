#include "dlavp/compiler/match/lowering/rubik.h"

#include <algorithm>
#include <set>

#include "dlavp/compiler/ir/program/limits.h"

namespace dlavp::compiler::matching {
namespace {

/// Gives the cube that a class only cuts into other rows, or else the class itself.
ClassId unfolded(const Terms& terms, ClassId id) {
    for (const NodeId member : terms.graph().members(id)) {
        if (terms.term(member).get<net::Reshape>() == nullptr) continue;
        const ClassId source = terms.graph().operand(member, 0);
        if (terms.size(source).width > 1) return source;
    }
    return id;
}

}  // namespace

bool can_contract(const Target& target, arch::Pair cell, std::uint32_t channels) {
    return target.config.rubik != 0 && std::max(cell.x, cell.y) <= net::Rubik::longest_cell_side &&
           net::whole_atoms(channels, target.channel_atom()) <= program::most_job_channels / (cell.x * cell.y);
}

ClassId fill_cells(Terms& terms, ClassId cube, net::Rubik::Mode mode, arch::Pair cell, std::uint32_t channels) {
    const arch::Size from = terms.size(cube);
    return terms.add_layer(net::Rubik{mode, cell}, {from.width * cell.x, from.height * cell.y, channels}, {cube});
}

std::optional<ClassId> swap_channels_and_positions(Terms& terms, ClassId cube) {
    const arch::Size size = terms.size(cube);
    if (terms.target().config.rubik == 0 || size.channels > program::most_job_channels) return std::nullopt;
    // Merging takes each position's atoms for a plane, and planes must lie two atoms apart.
    const ClassId spaced = fill_cells(terms, cube, net::Rubik::Mode::repeat, {.x = 2}, size.channels);
    const arch::Size swapped{.width = size.channels, .channels = static_cast<std::uint32_t>(size.positions())};
    return terms.add_layer(net::Rubik{.mode = net::Rubik::Mode::transpose}, swapped, {spaced});
}

std::optional<Interleaving> find_interleaving(const Terms& terms, NodeId join) {
    const auto* concat = terms.term(join).get<net::Concat>();
    if (terms.target().config.rubik == 0 || concat == nullptr || concat->axis != net::Concat::Axis::columns) return {};
    std::vector<ClassId> parts = terms.operands(join);
    const auto count = static_cast<std::uint32_t>(parts.size());
    const arch::Size size = terms.size(join);
    const bool by_positions = size.width == count;
    const std::size_t different = std::set(parts.begin(), parts.end()).size();
    if (different == 1 && can_contract(terms.target(), {.x = count}, 1)) {
        if (!by_positions) return Interleaving{{net::Rubik::Mode::repeat, {.y = count}}, {parts[0]}};
        return Interleaving{{net::Rubik::Mode::repeat, {.x = count}}, {unfolded(terms, parts[0])}};
    }
    if (!by_positions || different < count || !can_contract(terms.target(), {.x = count}, size.channels)) return {};
    for (ClassId& part : parts) part = unfolded(terms, part);
    if (terms.size(parts[0]).width == 1) return {};
    return Interleaving{{net::Rubik::Mode::contract, {.x = count}}, std::move(parts)};
}

}  // namespace dlavp::compiler::matching
