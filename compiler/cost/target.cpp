#include "dlavp/compiler/cost/target.h"

#include <algorithm>

namespace dlavp::compiler {
namespace {

// Our firmware, on a host with the core's clock. The register values of each layer miss its cache, and in a DRAM they
// queue behind the cores' traffic.
constexpr timing::Cycles typical_interrupt_response = 200;
constexpr timing::Cycles programming_without_misses = 1100;
constexpr timing::Cycles misses_per_layer = 6;
constexpr timing::Cycles dram_queueing = 45;

}  // namespace

timing::SimplePlatform Target::simple_platform(Memory memory, std::size_t busy_cores) const {
    Memories seen = memory == Memory::own ? memories : Memories{};
    if (memory == Memory::fast) seen = {.main_latency = fast_latency, .main_bytes_per_cycle = 0};
    const auto cores = static_cast<double>(busy_cores);
    const auto shared = [&](timing::Cycles latency, double bytes_per_cycle) {
        const double per_beat = bytes_per_cycle > 0 ? config.bus_bytes() / bytes_per_cycle : 1;
        return timing::SimpleMemory{latency, std::max(1.0, cores * per_beat)};
    };
    const timing::Cycles miss = seen.main_latency + (seen.main_bytes_per_cycle > 0 ? dram_queueing : 0);
    return {.dram = shared(seen.main_latency, seen.main_bytes_per_cycle),
            .sram = shared(seen.sram_latency, seen.sram_width),
            .host_delay = typical_interrupt_response,
            // One host programs all the cores.
            .host_programming =
                static_cast<timing::Cycles>(busy_cores) * (programming_without_misses + misses_per_layer * miss)};
}

timing::Cycles Target::barrier_cycles(std::size_t busy_cores) const {
    return static_cast<timing::Cycles>(busy_cores) * typical_interrupt_response;
}

}  // namespace dlavp::compiler
