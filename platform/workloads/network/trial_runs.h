#pragma once

#include "dlavp/compiler/driver/compile.h"
#include "dlavp/platform/soc/soc_spec.h"
#include "dlavp/platform/worker/workers.h"

namespace dlavp::platform {

inline constexpr const char* compiler_at_fault =
    "A schedule that dlavp's compiler made has faulted. That is a bug in dlavp, and not in your model or scenario.";

/// Returns the configuration with a fast memory and with the default DRAM, and all else at its default.
std::vector<SocSpec> typical_chips(const arch::Config& config);

/// Times one inference of each loadable on each chip, `jobs` at a time. A schedule that faults is the compiler's bug,
/// so that throws std::logic_error.
compiler::TrialRuns trial_runs(std::vector<SocSpec> chips, Workers& workers, unsigned jobs);

}  // namespace dlavp::platform
