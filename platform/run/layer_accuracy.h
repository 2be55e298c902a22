#pragma once

#include "dlavp/platform/run/compilation.h"

namespace dlavp::platform {

/// Whether to find what each layer's error does to the outputs, which takes a float run for each layer.
enum class Effects { skipped, measured };

/// Runs the first samples of a workload that has just been compiled, in a process of its own, and compares every
/// layer's result with the float reference's. Returns "layers", "outputs", and two positions in "layers": under "worst"
/// that of the largest isolated error, and under "most_harmful" that of the largest effect, if those were measured.
/// Each output then also has "against_network": its agreement with the compiled network, evaluated in float.
Json measure_layer_accuracy(const Scenario& scenario, const OpenWorkload& workload, std::size_t samples,
                            const Effort& effort, Effects effects = Effects::skipped);

}  // namespace dlavp::platform
