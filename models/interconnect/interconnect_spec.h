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

/// An initiator's quality of service, which the arbiter goes by.
struct Qos {
    std::uint32_t priority = 0;  ///< The highest wins; equals take turns.
    std::uint32_t weight = 1;    ///< Weighted arbitration shares out the bytes by this.
};

}  // namespace dlavp::interconnect
