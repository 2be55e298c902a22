#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "dlavp/compiler/match/egraph/egraph.h"

namespace dlavp::egraph {

/// This is what a node costs by itself, without its operands; nothing if it cannot be computed.
using CostFunction = std::function<std::optional<double>(NodeId)>;

struct Choice {
    NodeId node = 0;
    double cost = 0;  ///< Of the node and all that it needs, with what is shared counted once.
};

/// Gives a cheap, acyclic choice for each class that has one, by class id. Each class takes its cheapest node given the
/// choices below it, so the result is the optimum for trees, and a greedy one where classes are shared.
std::vector<std::optional<Choice>> extract(const EGraph& graph, const CostFunction& cost);

}  // namespace dlavp::egraph
