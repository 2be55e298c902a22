#pragma once

#include <optional>
#include <vector>

#include "dlavp/compiler/match/terms/terms.h"

// Moving data with RUBIK, where the configuration has it.
namespace dlavp::compiler::matching {

/// Says whether RUBIK can fill such cells, in an output of so many channels.
bool can_contract(const Target& target, arch::Pair cell, std::uint32_t channels);

/// `mode` contracts or repeats.
ClassId fill_cells(Terms& terms, ClassId cube, net::Rubik::Mode mode, arch::Pair cell, std::uint32_t channels);

/// Gives a cube whose channels are the positions of this one, and whose one row holds its channels.
std::optional<ClassId> swap_channels_and_positions(Terms& terms, ClassId cube);

/// This is a join of columns that takes a position, or the same row, from each part in turn. No layer can write its
/// result like that, so every part is copied unless RUBIK does the work.
struct Interleaving {
    net::Rubik rubik{};
    /// These are in the rows in which they are computed. There is one if it is repeated.
    std::vector<ClassId> parts{};
};
std::optional<Interleaving> find_interleaving(const Terms& terms, NodeId join);

}  // namespace dlavp::compiler::matching
