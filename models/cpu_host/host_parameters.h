#pragma once

#include <cstdint>

#include "dlavp/models/bus/clock.h"
#include "dlavp/models/cpu_host/isa.h"

namespace dlavp::cpu_host {

/// 115 days. Picoseconds in 64 bits would wrap after 213.
inline constexpr bus::Time longest_simulation = 10'000'000 * bus::second;

struct HostParameters {
    bus::Clock clock{};
    bool ideal = false;                                ///< Only accesses to devices on the bus take time.
    bus::Time ideal_sleep_entry = 0;                   ///< An ideal host takes this long to fall asleep.
    bool timed_misses = true;                          ///< Cache misses go to the bus.
    double operator_speedup = 1;                       ///< Divides the time between the markers of a host operator.
    std::uint64_t instruction_limit = 20'000'000'000;  ///< It applies between two markers or samples.
    /// Whether every exception goes to mtvec. If not, only ecall does, and the others end the run with a report.
    bool handles_exceptions = false;
    Isa isa = Isa::rv32imc;
};

}  // namespace dlavp::cpu_host
