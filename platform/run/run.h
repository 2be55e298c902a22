#pragma once

#include <set>
#include <string>

#include "dlavp/platform/run/compilation.h"

namespace dlavp::platform {

struct Run {
    Json result{};
    Json graph{};  ///< null in functional mode
    std::set<std::string> output_files{};
};

/// Compiles, simulates and scores, and checks the expectations. Writes the output_K files into `folder`, unless that
/// is empty. Throws InputError and SimulationFault.
Run run_scenario(const Scenario& scenario, const std::string& folder, const Effort& effort, FileCache& cache);

/// Opens the files and does no more. Returns their hashes, with those of the scenario and the firmware. Throws
/// InputError where `run_scenario` would do so before compiling.
Json check_scenario(const Scenario& scenario, FileCache& cache);

}  // namespace dlavp::platform
