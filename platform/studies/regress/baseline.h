#pragma once

#include <map>
#include <string>

#include "dlavp/platform/studies/regress/snapshot.h"

namespace dlavp::platform {

/// This has a snapshot for each scenario, by its path from the baseline's folder.
using Baseline = std::map<std::string, Snapshot>;

std::string baseline_name(const std::string& baseline_path, const std::string& scenario_path);

/// Throws InputError if the file is missing or damaged.
Baseline read_baseline(const std::string& path);

/// Replaces these entries and keeps the others, even those that another process has just written.
void update_baseline(const std::string& path, const Baseline& entries);

}  // namespace dlavp::platform
