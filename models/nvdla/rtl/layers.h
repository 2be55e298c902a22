#pragma once

#include <cstdint>
#include <string>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/core/layer.h"
#include "dlavp/models/nvdla/rtl/cosimulation.h"

// Small things that the ways of co-simulating share.

namespace dlavp::rtl {

bool is_chosen(const LayerChoice& choice, const core::EnabledLayer& layer);

/// Where the layer's waveform goes, or nothing if none is wanted. Only a layer's first run is recorded.
std::string waveform_file(const Cosimulation& cosimulation, std::uint32_t core, const core::EnabledLayer& layer);

/// Calls visit(location, bytes) for each line of a region.
template <typename Visit>
void for_each_line(const arch::Region& region, Visit visit) {
    for (std::uint64_t surface = 0; surface < region.surfaces; ++surface) {
        for (std::uint64_t line = 0; line < region.lines; ++line) {
            visit(region.at + surface * region.surface_stride + line * region.line_stride, region.line_bytes);
        }
    }
}

template <typename Visit>
void for_each_output_line(const arch::Config& config, const arch::Job& job, Visit visit) {
    for_each_region(config, job, [&](arch::Role role, const arch::Region& region) {
        if (role == arch::Role::output) for_each_line(region, visit);
    });
}

}  // namespace dlavp::rtl
