#pragma once

#include <cstdint>

namespace dlavp::datapath {

/// Which tables each input fell in: both or between them is hybrid, below or above both is underflow or overflow.
struct LutCounts {
    std::uint32_t le_hit = 0;
    std::uint32_t lo_hit = 0;
    std::uint32_t hybrid = 0;
    std::uint32_t underflow = 0;
    std::uint32_t overflow = 0;

    bool operator==(const LutCounts&) const = default;
};

struct SpecialCounts {
    std::uint32_t nan = 0;
    std::uint32_t infinity = 0;

    bool operator==(const SpecialCounts&) const = default;
};

struct EngineCounts {
    SpecialCounts input{};
    std::uint32_t nan_outputs = 0;
    std::uint32_t saturated = 0;
    LutCounts lut{};

    bool operator==(const EngineCounts&) const = default;
};

/// What a job leaves in the status and performance registers. The caller applies the counters' enable bits.
struct Statistics {
    SpecialCounts conv_input{};
    SpecialCounts conv_weights{};
    std::uint32_t accumulator_saturated = 0;
    bool unequal = false;  ///< SDP's equality mode
    EngineCounts sdp{};    ///< These are counted only with arch::Sdp::count_events.
    EngineCounts pdp{};
    EngineCounts cdp{};

    bool operator==(const Statistics&) const = default;
};

}  // namespace dlavp::datapath
