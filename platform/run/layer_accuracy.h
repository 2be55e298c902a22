#pragma once

#include "dlavp/platform/run/compilation.h"

namespace dlavp::platform {

/// Runs the first samples of a workload that has just been compiled, in a process of its own, and compares every
/// layer's result with the float reference's. Returns "layers", "outputs", and under "worst" the position in "layers"
/// of the one with the largest error of its own.
Json measure_layer_accuracy(const Scenario& scenario, const OpenWorkload& workload, std::size_t samples, bool progress);

}  // namespace dlavp::platform
