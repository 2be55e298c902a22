#pragma once

#include <array>
#include <cstdint>

#include "dlavp/platform/workloads/network/measurements.h"

namespace dlavp::platform {

/// Cycles of an inference, which add up to its length.
struct TimeShares {
    std::uint64_t computation = 0;    ///< alone
    std::uint64_t communication = 0;  ///< alone
    std::uint64_t both = 0;
    std::uint64_t idle = 0;  ///< only the firmware was at work
};

/// The stalls in which a layer waits for memory.
inline constexpr std::array memory_stalls{timing::Stall::input_fetch, timing::Stall::weight_fetch,
                                          timing::Stall::operand_fetch, timing::Stall::write_back};

/// A layer's cycles without those in which it waited to begin, for the host or for the layer before.
std::uint64_t active_cycles(const LayerSpan& layer);

/// The model counts cycles by the layer, so each layer's shares are spread evenly over its active time.
TimeShares share_out_time(const Inference& inference, std::uint32_t beat_bytes);

}  // namespace dlavp::platform
