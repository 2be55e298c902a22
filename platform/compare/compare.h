#pragma once

#include <cstddef>
#include <string>

#include "dlavp/platform/run/commands.h"
#include "dlavp/platform/run/compilation.h"

namespace dlavp::platform {

/// Compiles the workload's model, runs its first samples on the platform, in a process of its own, and compares every
/// layer's result with the float reference's. Returns "samples", "layers", "outputs", "warnings", and under "worst"
/// the position in "layers" of the one with the largest error of its own. Throws InputError and SimulationFault.
Json compare_layers(const Scenario& scenario, const OpenWorkload& workload, const Effort& effort, std::size_t samples);

/// A table of a comparison, and a sentence about its worst layer.
std::string comparison_text(const Json& comparison);

struct CompareArguments : RunArguments {
    std::size_t samples = 8;
    double min_cosine = -1;  ///< that each layer must reach in isolation
};

int compare_command(const CompareArguments& arguments);

}  // namespace dlavp::platform
