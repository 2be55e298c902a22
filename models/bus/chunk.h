#pragma once

#include <cstdint>

#include "dlavp/models/bus/clock.h"

namespace dlavp::bus {

/// How an initiator asks for the beats of one contiguous transaction. Beat i is asked for at
///
///     max(request(i - 1) + pace, answer(i - window) + turnaround)
///
/// and a write's data goes with its request. Each chunk starts with nothing of its own in flight.
struct ChunkShape {
    std::uint32_t id = 0;          ///< The AXI ID: bursts of one ID and direction form a stream.
    std::uint32_t beat_bytes = 0;  ///< With 0, the whole transaction is asked for at once.
    std::uint32_t burst_beats = 1;
    std::uint32_t window = 0;  ///< Most beats in flight; 0 for no limit.
    Time pace = 0;
    Time turnaround = 0;
    Time beat_time = 0;  ///< How long the initiator's port takes for a beat: answers come no closer than this.
    /// The initiator learnt of these beats so much after it would have asked for them, and takes that off their times.
    /// A target may serve them as if they had come then, so that they are not in the way of what comes now.
    Time overdue = 0;
    /// The requests run so far ahead of the pace, which only the answers keep. That hides a target's short delays.
    Time lead = 0;
};

/// When a chunk's transfers happen. A target reserves them on arrival and never moves them, so they lie in the future.
struct ChunkTimes {
    Time first_beat = 0;  ///< A write's beats are its responses.
    Time last_beat = 0;
    Time occupancy = 0;   ///< From its start until the target, working flat out, could be done with it.
    bool duplex = false;  ///< Whether the target serves the other direction meanwhile.
};

/// A transaction as a memory's timing sees it.
struct Chunk {
    std::uint64_t address = 0;
    std::uint32_t bytes = 0;
    bool write = false;
    Time start = 0;
    ChunkShape shape{};

    constexpr std::uint32_t beat_bytes() const {
        return shape.beat_bytes != 0 && shape.beat_bytes < bytes ? shape.beat_bytes : bytes;
    }
    constexpr std::uint32_t beats() const { return static_cast<std::uint32_t>(divide_up(bytes, beat_bytes())); }
};

}  // namespace dlavp::bus
