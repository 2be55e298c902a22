#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/compiler/ir/network/network.h"
#include "dlavp/compiler/schedule/search/evaluate.h"

namespace dlavp::compiler::modes {

/// Compiles a few layers on their own, with the greedy schedule, and remembers their costs by shape.
class LayerComparison {
public:
    /// The layers to be compared name tensors of `network`.
    LayerComparison(const net::Network& network, const arch::Config& config, arch::Precision precision)
        : network_(network), target_{config, precision} {}

    /// Says whether the first layers are faster than the second, and slower with neither of the evaluated memories.
    bool is_faster(const std::vector<net::Layer>& candidate, const std::vector<net::Layer>& present);

private:
    /// Gives nothing if the layers cannot be compiled.
    const std::optional<search::Cost>& cost_of(const std::vector<net::Layer>& layers);

    const net::Network& network_;
    Target target_;
    std::map<std::string, std::optional<search::Cost>> costs_;
};

}  // namespace dlavp::compiler::modes
