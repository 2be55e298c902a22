#pragma once

#include <string>

#include "dlavp/platform/application/application.h"
#include "dlavp/platform/run/execution.h"

namespace dlavp::platform {

/// Of the files that it loads.
Json application_hashes(const Application& application);

/// Runs a user's firmware. The system's sections include firmware, regions, profile and dumps.
Execution execute_application(const Scenario& scenario, const Application& application, const Technology& technology,
                              const std::string& folder, const Effort& effort);

/// The scenario's expectations and, unless they speak of it, that the firmware returns 0.
std::vector<Expectation> application_expectations(const Scenario& scenario);

}  // namespace dlavp::platform
