#include "dlavp/compiler/match/divisors.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "dlavp/firmware/operators/operators.h"

namespace dlavp::compiler::matching {
namespace {

constexpr float least_safe_divisor = 0.25F;
constexpr float no_bound = -std::numeric_limits<float>::infinity();

/// `lows` are the lower bounds of the node's inputs.
float lower_bound_of(const Graph& graph, const Node& node, const std::vector<float>& lows) {
    const float least = std::ranges::min(lows);
    const auto& exponent = graph.values[node.inputs.back()].constant;
    switch (node.opcode) {
        case Opcode::abs:
        case Opcode::relu:
        case Opcode::softplus:
            return std::max(least, 0.0F);
        case Opcode::exp:
        case Opcode::hard_sigmoid:
        case Opcode::sigmoid:
        case Opcode::softmax:
            return 0;
        case Opcode::sqrt:
            return std::sqrt(std::max(least, 0.0F));
        case Opcode::clip:
            return std::min(std::max(least, node.attributes.alpha), node.attributes.beta);
        case Opcode::add:
            return lows[0] + lows[1];
        case Opcode::max:
            return std::ranges::max(lows);
        case Opcode::mul:
            return least >= 0 ? lows[0] * lows[1] : (node.inputs[0] == node.inputs[1] ? 0 : no_bound);
        case Opcode::div:
            return least >= 0 ? 0 : no_bound;
        case Opcode::pow:
            if (lows[0] < 0 || !exponent || exponent->values.size() != 1) return no_bound;
            return lows[1] > 0 ? operators::apply_binary(Opcode::pow, lows[0], lows[1]) : 0;
        case Opcode::average_pool:
            return std::min(least, 0.0F);
        case Opcode::pad:
            return std::min(least, node.attributes.alpha);
        case Opcode::reduce_sum:
            return least >= 0 ? 0 : no_bound;
        case Opcode::conv:
        case Opcode::matmul:
            return least >= 0 ? (lows.size() > 2 ? lows[2] : 0) : no_bound;
        case Opcode::identity:
        case Opcode::max_pool:
        case Opcode::min:
        case Opcode::reduce_max:
        case Opcode::reduce_mean:
        case Opcode::reduce_min:
            return least;
        default:
            return operators::family_of(node.opcode) == operators::Family::movement ? least : no_bound;
    }
}

}  // namespace

std::vector<bool> find_safe_divisors(const Graph& graph) {
    std::vector<bool> safe(graph.values.size());
    if (std::ranges::count(graph.nodes, Opcode::div, &Node::opcode) == 0) return safe;
    std::vector<float> bounds(graph.values.size(), no_bound);
    for (ValueId id = 0; id < bounds.size(); ++id) {
        const auto& constant = graph.values[id].constant;
        if (constant && !constant->values.empty()) bounds[id] = std::ranges::min(constant->values);
    }
    for (const Node& node : graph.nodes) {
        std::vector<float> lows(node.inputs.size());
        std::ranges::transform(node.inputs, lows.begin(), [&](ValueId input) { return bounds[input]; });
        bounds[node.output] = std::max(no_bound, lower_bound_of(graph, node, lows));
        safe[node.output] = bounds[node.output] >= least_safe_divisor;
    }
    return safe;
}

}  // namespace dlavp::compiler::matching
