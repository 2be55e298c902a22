#include "dlavp/compiler/schedule/target.h"

#include <algorithm>

namespace dlavp::compiler::schedule {
namespace {

constexpr timing::Cycles typical_dram_latency = 48;
constexpr double typical_dram_bytes_per_cycle = 24;
// Our firmware, on a host with the core's clock.
constexpr timing::Cycles typical_interrupt_response = 200;
constexpr timing::Cycles typical_programming = 800;

}  // namespace

timing::Surroundings Target::surroundings(std::size_t busy_cores) const {
    const double demand = static_cast<double>(busy_cores) * config.bus_bytes();
    return {.dram = {typical_dram_latency, std::max(1.0, demand / typical_dram_bytes_per_cycle)},
            .host_delay = typical_interrupt_response,
            .host_programming = typical_programming};
}

timing::Cycles Target::barrier_cycles(std::size_t busy_cores) const {
    return static_cast<timing::Cycles>(busy_cores) * surroundings().host_delay;
}

}  // namespace dlavp::compiler::schedule
