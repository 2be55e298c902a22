#include "dlavp/compiler/match/wide_ranges.h"

#include <algorithm>
#include <cmath>

#include "dlavp/compiler/match/survey.h"

namespace dlavp::compiler::matching {
namespace {

/// The finest stride by which detectors turn cells into pixels.
constexpr float least_magnification = 8;
constexpr float highest_mask = -1000;

template <typename Test>
bool has_constant_where(const Graph& graph, const Node& node, Test test) {
    return std::ranges::any_of(node.inputs, [&](ValueId input) {
        const auto& constant = graph.values[input].constant;
        return constant && !constant->values.empty() && test(constant->values);
    });
}

bool magnifies(const std::vector<float>& factors) { return std::ranges::max(factors) >= least_magnification; }

bool is_mask(const std::vector<float>& addends) {
    return std::ranges::min(addends) <= highest_mask && std::ranges::max(addends) > highest_mask / 10;
}

}  // namespace

std::vector<bool> find_wide_ranges(const Graph& graph) {
    std::vector<bool> probable(graph.values.size());
    std::vector<bool> magnified(graph.values.size());
    std::vector<bool> wide(graph.values.size());
    for (const Node& node : graph.nodes) {
        const auto any_input = [&](const std::vector<bool>& marks) {
            return std::ranges::any_of(node.inputs, [&](ValueId input) { return marks[input]; });
        };
        const Opcode op = node.opcode;
        const bool keeps_all =
            op == Opcode::concat || op == Opcode::reshape || op == Opcode::transpose || op == Opcode::identity;
        const bool moves = keeps_all || op == Opcode::slice;
        const bool squashes = op == Opcode::sigmoid || op == Opcode::softmax;
        probable[node.output] = squashes || (moves && any_input(probable));
        magnified[node.output] = (op == Opcode::mul && has_constant_where(graph, node, magnifies)) ||
                                 (!squashes && (moves || is_elementwise(op)) && any_input(magnified));
        if (graph.values[node.output].quantisation) continue;
        wide[node.output] = (keeps_all && probable[node.output] && magnified[node.output]) ||
                            (op == Opcode::add && has_constant_where(graph, node, is_mask));
    }
    return wide;
}

}  // namespace dlavp::compiler::matching
