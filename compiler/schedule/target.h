#pragma once

#include <algorithm>
#include <cstdint>

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/models/nvdla/timing/price.h"

namespace dlavp::compiler::schedule {

/// The system that a program is scheduled for.
struct Target {
    arch::Config config{};
    arch::Precision precision = arch::Precision::int8;
    std::uint32_t cores = 1;
    std::uint64_t sram_bytes = 0;
    // A typical system, and not the scenario's: one loadable is to serve every study of memory and host.
    timing::Surroundings surroundings{.dram = {.latency = 48}, .host_delay = 200, .host_programming = 1200};
    double dram_bytes_per_cycle = 24;

    /// The surroundings of each of some cores that work at the same time, and share the DRAM's bandwidth.
    timing::Surroundings shared_by(std::size_t busy_cores) const {
        timing::Surroundings shared = surroundings;
        const double demand = static_cast<double>(busy_cores) * config.bus_bytes();
        shared.dram.cycles_per_beat = std::max(1.0, demand / dram_bytes_per_cycle);
        return shared;
    }
    /// At a barrier the host hears of the last layers, and then starts one core after another.
    timing::Cycles barrier_cycles(std::size_t busy_cores) const {
        return static_cast<timing::Cycles>(busy_cores) * (surroundings.host_programming + surroundings.host_delay);
    }
    /// Channels in a memory atom.
    std::uint32_t lanes() const { return arch::atom_channels(config, precision); }
    std::uint32_t group_kernels() const { return arch::kernels_per_group(config, precision); }
};

}  // namespace dlavp::compiler::schedule
