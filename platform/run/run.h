#pragma once

#include "dlavp/platform/result/result.h"
#include "dlavp/platform/scenario/scenario.h"
#include "dlavp/platform/workloads/run_options.h"

namespace dlavp::platform {

/// Compiles, simulates and scores, and checks the expectations. It prints nothing, and any thread may call it any
/// number of times. Throws InputError and SimulationFault.
Result run(const Scenario& scenario, const RunOptions& options = {});

/// Opens the files and does no more. Returns a digest of all that can change the run's figures. Throws InputError where
/// `run` would do so before compiling.
std::string check_scenario(const Scenario& scenario, const RunOptions& options);

/// This is the main function of a worker. Returns its exit status.
int serve_as_worker(std::string_view callers_version, std::string_view service);

}  // namespace dlavp::platform
