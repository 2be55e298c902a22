#pragma once

#include <cstdint>

#include "dlavp/models/bus/clock.h"

namespace dlavp::interconnect {

enum class Arbitration { round_robin, priority, weighted };

/// The defaults are a transparent interconnect, so that one core sees exactly its memory's timing.
struct InterconnectSpec {
    bus::Clock clock{};
    std::uint32_t width = 0;        ///< Bytes a cycle to each target, and as many back; 0 for no limit.
    std::uint32_t latency = 0;      ///< Cycles added to a round trip.
    std::uint32_t outstanding = 0;  ///< Most bursts in flight for each initiator and direction; 0 for no limit.
    Arbitration arbitration = Arbitration::round_robin;
};

/// An initiator's standing with the arbiter.
struct Qos {
    std::uint32_t priority = 0;  ///< The highest wins; equals take turns.
    std::uint32_t weight = 1;    ///< Shares of the bytes.
};

enum class TrafficPattern { sequential, strided, random };

/// Traffic from the rest of the chip, such as a camera or a display.
struct TrafficSpec {
    std::uint64_t bytes_per_second = 1'000'000'000;
    bool write = false;
    TrafficPattern pattern = TrafficPattern::sequential;
    std::uint32_t request_bytes = 1024;  ///< Consecutive bytes at each address.
    std::uint32_t stride = 4096;         ///< From one request to the next, in the strided pattern.
    std::uint32_t burst_bytes = 64;
    std::uint32_t outstanding = 16;     ///< Most bursts in flight.
    std::uint64_t footprint = 8 << 20;  ///< The addresses wrap after this many bytes.
    std::uint32_t seed = 1;
};

/// A link between the host and a card, with this bandwidth in each direction.
struct LinkSpec {
    std::uint64_t bytes_per_second = 4'000'000'000;
    bus::Time latency = 500 * bus::nanosecond;  ///< One way.
};

}  // namespace dlavp::interconnect
