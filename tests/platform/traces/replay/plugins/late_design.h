#pragma once

#include <cstdint>

namespace dlavp::testing::late_design {

/// A write takes effect so long after the register bus has accepted it.
inline constexpr std::uint64_t write_cycles = 16;
/// PDP's done bit sets so long after its enable has taken effect.
inline constexpr std::uint64_t layer_cycles = 300;

}  // namespace dlavp::testing::late_design
