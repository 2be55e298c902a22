#pragma once

#include <vector>

#include "dlavp/models/bus/event_log.h"
#include "dlavp/models/bus/range.h"
#include "dlavp/models/nvdla/core/executor.h"

namespace dlavp::core {

/// One range of memory that a layer touches.
struct LayerAccess {
    bus::Access access{};
    /// Its DMA may start once that milestone's unit has turned to the layer, and has ended at the milestone.
    Milestone until = Milestone::sdp;
    arch::Field address{};
};

std::vector<LayerAccess> accesses_of(const arch::Config& config, const arch::Job& job);

constexpr arch::Location location_of(const bus::Range& range, std::uint64_t address) {
    return {range.space == bus::Space::sram ? arch::Ram::sram : arch::Ram::dram, address};
}

LayerRecord make_record(const arch::Config& config, std::uint32_t core, const EnabledLayer& layer,
                        const Outcome& outcome);

}  // namespace dlavp::core
