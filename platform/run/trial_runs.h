#pragma once

#include "dlavp/compiler/driver/compile.h"
#include "dlavp/platform/soc/soc_spec.h"

namespace dlavp::platform {

/// The hardware of `system` with a fast memory and with the default DRAM, and all else at its default.
std::vector<SocSpec> typical_systems(const SocSpec& system);

/// Times one inference of each loadable on each system, in `jobs` processes at a time.
compiler::TrialRuns trial_runs(std::vector<SocSpec> systems, unsigned jobs);

}  // namespace dlavp::platform
