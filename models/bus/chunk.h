#pragma once

#include <cstdint>

#include "dlavp/models/bus/clock.h"

namespace dlavp::bus {

/// How an initiator asks for the bursts of one contiguous transaction. Burst i is asked for at
///
///     max(start + i * pace, reply to burst (i - window) + turnaround)
///
/// and a write's data goes with its request. Each chunk starts with nothing of its own in flight.
struct ChunkShape {
    std::uint32_t id = 0;           ///< The AXI ID: bursts of one ID and direction form a stream.
    std::uint32_t burst_bytes = 0;  ///< 0: the whole transaction is one burst.
    std::uint32_t window = 0;       ///< Most bursts in flight; 0 for no limit.
    Time pace = 0;
    Time turnaround = 0;
};

/// When a chunk's transfers happen. A target reserves them on arrival and never moves them, so they lie in the future.
struct ChunkTimes {
    Time first_beat = 0;    ///< For a write, the response to the first burst.
    Time last_beat = 0;     ///< For a write, the response to the last burst.
    Time last_request = 0;  ///< When the last burst is asked for, or its data accepted.
    Time next_request = 0;  ///< When pace and window would let one more burst be asked for.
    Time occupancy = 0;     ///< How long the chunk alone would keep the target fully busy.
};

/// A transaction as a memory's timing sees it.
struct Chunk {
    std::uint64_t address = 0;
    std::uint32_t bytes = 0;
    bool write = false;
    Time start = 0;
    ChunkShape shape{};

    constexpr std::uint32_t burst_bytes() const {
        return shape.burst_bytes != 0 && shape.burst_bytes < bytes ? shape.burst_bytes : bytes;
    }
    constexpr std::uint32_t bursts() const { return static_cast<std::uint32_t>(divide_up(bytes, burst_bytes())); }
};

}  // namespace dlavp::bus
