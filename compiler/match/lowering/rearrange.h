#pragma once

#include <optional>
#include <vector>

#include "dlavp/compiler/match/lowering/cubes.h"

namespace dlavp::compiler::matching {

/// Moves a cube's elements into a new layout. `factors` are those of the tensor that it holds, in their new order, as
/// `aim_at` marks them. What stays where it is costs nothing. Gives nothing if there would be more than `most_pieces`.
std::optional<ClassId> rearrange(Terms& terms, ClassId cube, const Factors& factors);

/// Gives the factors of `shape` in `layout`, with the strides of an operand that is broadcast to it: 0 where it
/// repeats.
std::optional<Factors> broadcast_factors(const Shape& operand, const Shape& shape, const Layout& layout);

/// Gives a constant's value for each channel of `like`, if it is the same at every position.
std::optional<std::vector<float>> channel_values(const Tensor& constant, const Held& like);

enum class Positions { every, one_if_alike };

/// Gives a cube of `size` that holds `tensor`, broadcast to `shape`, in `layout`.
std::optional<ClassId> broadcast(Terms& terms, ClassId tensor, const Shape& shape, const Layout& layout,
                                 const arch::Size& size, Positions positions);

}  // namespace dlavp::compiler::matching
