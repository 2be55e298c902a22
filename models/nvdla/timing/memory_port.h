#pragma once

#include <cstddef>
#include <cstdint>

#include "dlavp/models/nvdla/arch/operation/common.h"

namespace dlavp::timing {

/// A time, or a length of time, in cycles of the NVDLA clock.
using Cycles = std::int64_t;
inline constexpr Cycles never = INT64_MAX / 4;

/// The DMA clients. The values are their AXI IDs.
enum class Client : std::uint8_t { bdma, sdp, pdp, cdp, rubik, sdp_bs, sdp_bn, sdp_ew, cdma_data, cdma_weight };
inline constexpr std::size_t client_count = 10;

/// A contiguous run of bursts from one client. With a memory of latency L, beat i is requested at
///
///     request(i) = max(request(i - 1) + pace, answer(i - window) + turnaround),  request(0) = the time of issue
///
/// and answered at request(i) + L. The core's own arbiter has already shared the port out, so the paces of the reads
/// (and of the writes) that overlap on one port add up to at most a beat a cycle: they need not wait for each other.
struct Chunk {
    std::uint64_t tag = 0;  ///< The reply carries it back.
    Client client = Client::sdp;
    bool write = false;
    arch::Location at{};
    std::uint32_t beats = 1;
    std::uint32_t beat_bytes = 8;
    std::uint32_t burst_beats = 1;
    std::uint32_t window = 1;  ///< So many beats may be in flight.
    Cycles turnaround = 0;     ///< An answer frees its place in the window this much later.
    double pace = 1;           ///< Beats are so many cycles apart, and at least 1.
    Cycles overdue = 0;  ///< It would have left so much earlier, had its job been known. The reply counts from now.
    Cycles lead = 0;     ///< Its requests have run so far ahead of this schedule, which its answers still keep.

    constexpr std::uint64_t bytes() const { return std::uint64_t{beats} * beat_bytes; }
};

/// When a chunk's first and last beats arrive (a read) or are acknowledged (a write).
struct Reply {
    Cycles first = 0;
    Cycles last = 0;
};

/// Both memory ports of one core.
class MemoryPort {
public:
    virtual ~MemoryPort() = default;

    /// Starts a chunk at `now`, which never decreases. The reply goes to Accelerator::reply, from within this call or
    /// later, but no later than its own `first`.
    virtual void issue(const Chunk& chunk, Cycles now) = 0;
};

/// The reply of a memory that answers every beat `latency` cycles after its request, and at most one beat in
/// `cycles_per_beat`.
Reply fixed_latency_reply(const Chunk& chunk, Cycles now, Cycles latency, double cycles_per_beat = 1);

}  // namespace dlavp::timing
