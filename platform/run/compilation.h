#pragma once

#include <string>

#include "dlavp/platform/result/result.h"
#include "dlavp/platform/run/workload.h"

namespace dlavp::platform {

/// How a run does its work. None of it changes a result.
struct Effort {
    unsigned jobs = 1;
    bool progress = false;
    std::string loadable_cache{};  ///< a folder in which runs share what they compile; empty for none
};

compiler::CompileOptions compile_options(const Scenario& scenario, const OpenWorkload& workload, const Effort& effort);

/// Samples spread evenly over the workload's calibration data, to which the source points.
compiler::CalibrationSource calibration_source(const OpenWorkload& workload);

/// Gives the workload its loadable, if it has none. Returns the result's sections offload, fallbacks and compile.
Json compile_workload(const Scenario& scenario, OpenWorkload& workload, const Effort& effort);

}  // namespace dlavp::platform
