#pragma once

#include <set>

#include "dlavp/platform/lifelong/course.h"
#include "dlavp/platform/run/execution.h"

namespace dlavp::platform {

/// Of the lessons and the tests.
Json learning_hashes(const Course& course, FileCache& cache);

/// Grows the network and tests it. The workload's sections include samples, accuracy, learning and the outputs' hash.
/// Adds the path of output_0.npy to `output_files`.
Execution execute_learning(const Scenario& scenario, const Course& course, const Technology& technology,
                           const std::string& folder, const Effort& effort, std::set<std::string>& output_files);

}  // namespace dlavp::platform
