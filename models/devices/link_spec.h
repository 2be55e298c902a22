#pragma once

#include <cstdint>

#include "dlavp/models/bus/clock.h"

namespace dlavp::devices {

/// A link between the host and a card, with this bandwidth in each direction.
struct LinkSpec {
    std::uint64_t bytes_per_second = 4'000'000'000;
    bus::Time latency = 500 * bus::nanosecond;  ///< This is for one way.

    /// These name the members as parameters of the device.
    static constexpr const char* bandwidth_parameter = "bytes_per_second";
    static constexpr const char* latency_parameter = "latency_ps";
};

}  // namespace dlavp::devices
