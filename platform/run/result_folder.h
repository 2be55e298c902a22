#pragma once

#include <string>

#include "dlavp/platform/run/run.h"

// A folder holds a result.json only if all its other files come from the same, finished run.
namespace dlavp::platform {

/// Renames any result.json to result.previous.json. Call it before anything can fail.
void retire_result(const std::string& folder);

/// Runs, and replaces what an earlier run left in the folder with outputs, reports and, last of all, result.json.
Run run_into_folder(const Scenario& scenario, const std::string& folder, const Effort& effort, FileCache& cache);

}  // namespace dlavp::platform
