#pragma once

#include <cstddef>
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

    /// What each of some cores that work at the same time sees of memory and host. It is a typical system, and not the
    /// scenario's, so that one loadable serves every study of those.
    timing::Surroundings surroundings(std::size_t busy_cores = 1) const;
    /// At a barrier the host hears of the last layers, and then starts one core after another.
    timing::Cycles barrier_cycles(std::size_t busy_cores) const;
    /// Channels in a memory atom.
    std::uint32_t lanes() const { return arch::atom_channels(config, precision); }
    std::uint32_t group_kernels() const { return arch::kernels_per_group(config, precision); }
};

}  // namespace dlavp::compiler::schedule
