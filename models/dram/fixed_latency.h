#pragma once

#include <cstdint>

#include "dlavp/models/bus/calendar.h"
#include "dlavp/models/dram/memory_timing.h"

namespace dlavp::dram {

struct FixedLatencySpec {
    bus::Clock clock{};
    std::uint32_t latency = 32;    ///< Cycles from a read's request to its first beat, and a write's last to its reply.
    std::uint32_t beat_bytes = 8;  ///< Moved each cycle.
    bool single_port = false;      ///< Whether reads and writes take turns, as in a plain SRAM.
};

/// The memory of the RTL's test bench, and SRAM: always ready, one beat a cycle, any number of requests outstanding.
class FixedLatency final : public MemoryTiming {
public:
    explicit FixedLatency(const FixedLatencySpec& spec) : spec_(spec) {}

    bus::ChunkTimes reserve(const bus::Chunk& chunk, bus::Time now) override;

private:
    FixedLatencySpec spec_;
    bus::Calendar reads_;
    bus::Calendar writes_;
};

}  // namespace dlavp::dram
