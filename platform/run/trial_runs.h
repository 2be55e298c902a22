#pragma once

#include "dlavp/compiler/driver/compile.h"
#include "dlavp/platform/system/system_spec.h"

namespace dlavp::platform {

/// The hardware of `system` with a fast memory and with the default DRAM, and all else at its default.
std::vector<SystemSpec> typical_systems(const SystemSpec& system);

/// Times one inference of each loadable on each system, in `jobs` processes at a time.
compiler::TrialRuns trial_runs(std::vector<SystemSpec> systems, unsigned jobs);

}  // namespace dlavp::platform
