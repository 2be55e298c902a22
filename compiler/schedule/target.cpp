#include "dlavp/compiler/schedule/target.h"

#include <algorithm>

namespace dlavp::compiler::schedule {
namespace {

constexpr timing::Cycles fast_latency = 32;
constexpr timing::Cycles slow_latency = 70;
constexpr double slow_bytes_per_cycle = 11.5;
// Our firmware, on a host with the core's clock.
constexpr timing::Cycles typical_interrupt_response = 200;
constexpr timing::Cycles typical_programming = 900;

}  // namespace

timing::Surroundings Target::surroundings(Memory memory, std::size_t busy_cores) const {
    const double demand = static_cast<double>(busy_cores) * config.bus_bytes();
    const timing::SimpleMemory slow{slow_latency, std::max(1.0, demand / slow_bytes_per_cycle)};
    return {.dram = memory == Memory::slow ? slow : timing::SimpleMemory{fast_latency, static_cast<double>(busy_cores)},
            .host_delay = typical_interrupt_response,
            // One host programs all the cores.
            .host_programming = static_cast<timing::Cycles>(busy_cores) * typical_programming};
}

timing::Cycles Target::barrier_cycles(std::size_t busy_cores) const {
    return static_cast<timing::Cycles>(busy_cores) * typical_interrupt_response;
}

}  // namespace dlavp::compiler::schedule
