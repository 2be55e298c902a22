#pragma once

#include <cstdint>

namespace dlavp::devices {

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

}  // namespace dlavp::devices
