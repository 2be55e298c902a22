#pragma once

#include <cstdint>
#include <limits>

namespace dlavp::bus {

/// Simulated time in picoseconds. Models calculate with it, and meet sc_time only at their sockets (kernel_time.h).
using Time = std::uint64_t;

inline constexpr Time nanosecond = 1000;
inline constexpr Time second = 1'000'000'000 * nanosecond;
inline constexpr Time never = std::numeric_limits<Time>::max();

constexpr std::uint64_t divide_up(std::uint64_t value, std::uint64_t divisor) {
    return (value + divisor - 1) / divisor;
}

/// A clock is only its period: nothing is scheduled for its edges.
struct Clock {
    Time period = nanosecond;

    /// The period is rounded to a picosecond.
    static constexpr Clock from_hertz(std::uint64_t hertz) { return {(second + hertz / 2) / hertz}; }

    constexpr double hertz() const { return static_cast<double>(second) / static_cast<double>(period); }
    constexpr Time time(std::uint64_t cycles) const { return cycles * period; }
    /// The number of the first edge at or after `time`.
    constexpr std::uint64_t cycles(Time time) const { return divide_up(time, period); }
    constexpr Time next_edge(Time at) const { return time(cycles(at)); }
};

}  // namespace dlavp::bus
