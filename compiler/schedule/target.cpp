#include "dlavp/compiler/schedule/target.h"

#include <algorithm>

namespace dlavp::compiler::schedule {
namespace {

constexpr timing::Cycles fast_latency = 32;
constexpr timing::Cycles slow_latency = 70;
constexpr double slow_bytes_per_cycle = 11.5;
// Our firmware, on a host with the core's clock. The register values of each layer miss its cache, and in a DRAM they
// queue behind the cores' traffic.
constexpr timing::Cycles typical_interrupt_response = 200;
constexpr timing::Cycles fast_programming = 1300;
constexpr timing::Cycles slow_programming = 1800;

}  // namespace

timing::Surroundings Target::surroundings(Memory memory, std::size_t busy_cores) const {
    const auto cores = static_cast<double>(busy_cores);
    timing::SimpleMemory dram{slow_latency, std::max(1.0, cores * config.bus_bytes() / slow_bytes_per_cycle)};
    timing::Cycles programming = slow_programming;
    if (memory == Memory::fast || (memory == Memory::beside_sram && fixed_latency)) {
        dram = {memory == Memory::fast ? fast_latency : *fixed_latency, cores};
        programming = fast_programming;
    }
    return {.dram = dram,
            .sram = {sram.latency, std::max(1.0, cores * sram.cycles_per_beat)},
            .host_delay = typical_interrupt_response,
            // One host programs all the cores.
            .host_programming = static_cast<timing::Cycles>(busy_cores) * programming};
}

timing::Cycles Target::barrier_cycles(std::size_t busy_cores) const {
    return static_cast<timing::Cycles>(busy_cores) * typical_interrupt_response;
}

}  // namespace dlavp::compiler::schedule
