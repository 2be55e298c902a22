#pragma once

#include <set>

#include "dlavp/platform/lifelong/course.h"
#include "dlavp/platform/run/execution.h"

namespace dlavp::platform {

/// Of the data and the learning firmware.
Json learning_hashes(const Course& course);

/// Grows the network and tests it. Returns what `execute` does, and "section" with samples, accuracy, learning and the
/// outputs' hash. Adds the path of output_0.npy to `output_files`.
Json execute_learning(const Scenario& scenario, const Course& course, const Technology& technology,
                      const std::string& folder, const Effort& effort, std::set<std::string>& output_files);

}  // namespace dlavp::platform
