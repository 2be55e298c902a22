#pragma once

#include <algorithm>

#include "dlavp/platform/result/workload_result.h"

// The model counts cycles by the layer, so here each layer's shares are spread evenly over its active time.
namespace dlavp::platform {

inline double share_of(double part, double whole) { return whole == 0 ? 0 : part / whole; }

/// In these stalls a layer waits to begin.
inline constexpr std::array starting_stalls{timing::Stall::host, timing::Stall::earlier_layer};
/// In these it waits for memory.
inline constexpr std::array memory_stalls{timing::Stall::input_fetch, timing::Stall::weight_fetch,
                                          timing::Stall::operand_fetch, timing::Stall::write_back};

std::uint64_t stalled(const LayerRecord& layer, std::span<const timing::Stall> causes);
/// Leaves out the network's multiply-adds that the compiler dropped, because nothing reads their results.
inline std::uint64_t computed_macs(const LayerRecord& layer) { return std::min(layer.macs, layer.issued_macs); }
std::uint64_t active_cycles(const LayerRecord& layer);

/// Each port has a channel for reads and one for writes, which work side by side. Returns the busiest one's beats.
std::uint64_t most_beats(const LayerRecord& layer, std::uint32_t beat_bytes);

TimeShares share_out_time(const Inference& inference, std::uint32_t beat_bytes);

/// Layers that are active together share each cycle. A wait to begin counts only while no layer is active.
Stalls share_out_stalls(const Inference& inference);

}  // namespace dlavp::platform
