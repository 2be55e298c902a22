#pragma once

#include <string>

#include "dlavp/platform/run/execution.h"

namespace dlavp::platform {

/// Opens a user's firmware and the files that it loads, and returns their hashes. Throws InputError.
Json application_hashes(const Scenario& scenario);

/// Runs a user's firmware. Returns what `execute` does, with the sections firmware, regions, profile and dumps.
Json execute_application(const Scenario& scenario, const Technology& technology, const std::string& folder);

/// The scenario's expectations and, unless they speak of it, that the firmware returns 0.
std::vector<Expectation> application_expectations(const Scenario& scenario);

}  // namespace dlavp::platform
