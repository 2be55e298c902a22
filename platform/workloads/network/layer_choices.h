#pragma once

#include <span>

#include "dlavp/platform/workloads/network/runner.h"

namespace dlavp::platform {

/// Throws InputError if a name or pattern of the co-simulation picks no layer of any workload.
void check_layer_choices(const rtl::Cosimulation& cosimulation, std::span<const NetworkJob> workloads);

}  // namespace dlavp::platform
