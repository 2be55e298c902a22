#pragma once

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
    timing::Surroundings surroundings{};
    /// What the firmware spends on one hardware layer. It hides behind the layer before, if that is long enough.
    timing::Cycles host_cycles_per_job = 0;

    /// At a barrier the host hears of the last layers, and starts a layer on every core.
    timing::Cycles barrier_cycles() const { return cores * host_cycles_per_job; }
    /// Channels in a memory atom.
    std::uint32_t lanes() const { return arch::atom_channels(config, precision); }
    std::uint32_t group_kernels() const { return arch::kernels_per_group(config, precision); }
};

}  // namespace dlavp::compiler::schedule
