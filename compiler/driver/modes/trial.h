#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/compiler/ir/network/network.h"
#include "dlavp/compiler/schedule/search/pricing.h"

namespace dlavp::compiler::modes {

/// Compiles a few layers on their own, with the greedy schedule, and remembers their prices by shape.
class Trials {
public:
    /// The layers to be compared name tensors of `network`.
    Trials(const net::Network& network, const arch::Config& config, arch::Precision precision)
        : network_(network), target_{config, precision} {}

    /// Whether the first layers are faster than the second, and slower with neither of the priced memories.
    bool beats(const std::vector<net::Layer>& candidate, const std::vector<net::Layer>& present);

private:
    /// Nothing if the layers cannot be compiled.
    const std::optional<search::Cost>& price(const std::vector<net::Layer>& layers);

    const net::Network& network_;
    schedule::Target target_;
    std::map<std::string, std::optional<search::Cost>> prices_;
};

}  // namespace dlavp::compiler::modes
