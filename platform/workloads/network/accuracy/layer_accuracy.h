#pragma once

#include "dlavp/platform/workloads/network/open.h"
#include "dlavp/platform/workloads/workload.h"

namespace dlavp::platform {

struct OutputAccuracy : Similarity {
    std::string name{};
    Similarity against_network{};  ///< This compares with the compiled network, evaluated in float.

    void fields(Fields& f) {
        f(name, {"name"});
        Similarity::fields(f);
        f(against_network, {"against_network"});
    }
};

struct LayerComparison {
    std::vector<LayerAccuracy> layers{};
    std::vector<OutputAccuracy> outputs{};
    /// These are the positions of the layer with the largest isolated error, and of that with the largest effect.
    std::optional<std::size_t> worst{}, most_harmful{};

    void fields(Fields& f) {
        f(layers, {"layers"});
        f(worst, {"worst"});
        f(most_harmful, {"most_harmful"});
        f(outputs, {"outputs"});
    }
};

/// Finding what each layer's error does to the outputs takes a float run for each layer.
enum class Effects { skipped, measured };

/// Runs the first samples of a network that has just been compiled, and compares every layer's result with the float
/// reference's. The outputs are compared only if the effects are measured.
LayerComparison measure_layer_accuracy(const Scenario& scenario, const Network& network, std::size_t samples,
                                       const RunOptions& options, Workers& workers, Effects effects = Effects::skipped);

}  // namespace dlavp::platform
