#pragma once

#include <span>

#include "dlavp/platform/simulation/simulation.h"

namespace dlavp::platform {

/// Throws InputError if a name or pattern of the co-simulation picks no layer of any workload.
void check_layer_choices(const rtl::Cosimulation& cosimulation, std::span<const Workload> workloads);

}  // namespace dlavp::platform
