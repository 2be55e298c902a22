#pragma once

#include <cstddef>
#include <cstdint>

#include "dlavp/compiler/ir/network/operations.h"

namespace dlavp::compiler {

inline constexpr arch::Pair winograd_kernel{4, 4};
/// The transform of a level input is zero but for this tap, which holds four times the level.
inline constexpr std::size_t winograd_level_tap = 5;
/// Each transformed input is a sum of four codes, and must fit a code again.
inline constexpr std::uint32_t winograd_int8_shift = 2;

/// The weights that the MAC array takes: the convolution's own, or in Winograd mode G g G^T of each 3 x 3 kernel g,
/// enlarged by as much as its input is shifted.
std::shared_ptr<const Tensor> array_weights(const net::Convolution& convolution, std::uint32_t winograd_shift);

}  // namespace dlavp::compiler
