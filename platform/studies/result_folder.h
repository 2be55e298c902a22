#pragma once

#include "dlavp/platform/run/run.h"

namespace dlavp::platform {

/// Opens the folder of `dlavp run`, and renames its result.json to result.previous.json. So a folder has that file only
/// if its last run finished. Call it before anything can fail.
OutputFolder open_result_folder(const std::string& path);

/// Runs, and replaces what an earlier run left in the folder with outputs, reports and, last of all, result.json.
Result run_into_folder(const Scenario& scenario, RunOptions options, OutputFolder& folder);

}  // namespace dlavp::platform
