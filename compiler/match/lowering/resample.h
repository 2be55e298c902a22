#pragma once

#include <optional>
#include <vector>

#include "dlavp/compiler/match/lowering/cubes.h"

// Slicing, gathering, padding, tiling, resizing and averaging along an axis are all one thing: each output is a
// weighted sum of a few inputs.
namespace dlavp::compiler::matching {

struct Tap {
    std::int64_t index = 0;
    float weight = 1;
};

struct AxisMap {
    std::vector<std::vector<Tap>> outputs{};  ///< The taps of each, by rising index.
    float fill = 0;                           ///< The value of an output without taps.
};

/// Outputs that repeat the same taps at a steady pace become one layer, and such runs are joined or interleaved.
/// Gives nothing if there would be more than `most_pieces`.
std::optional<ClassId> resample(Terms& terms, ClassId cube, const Direction& direction, const AxisMap& map);

/// Gives the same along any axis of a tensor. Nothing, too, if the axis is partly channels and partly positions.
std::optional<Held> resample_axis(Terms& terms, const Held& held, std::size_t axis, const AxisMap& map);

}  // namespace dlavp::compiler::matching
