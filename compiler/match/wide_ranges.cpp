#include "dlavp/compiler/match/wide_ranges.h"

#include <algorithm>
#include <cmath>

#include "dlavp/compiler/match/uses.h"
#include "dlavp/firmware/operators/operators.h"

namespace dlavp::compiler::matching {
namespace {

/// This is the finest stride by which detectors turn cells into pixels.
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

bool is_masking_number(const std::vector<float>& values) { return values.size() == 1 && values[0] <= highest_mask; }

bool any_input(const Node& node, const std::vector<bool>& marks) {
    return std::ranges::any_of(node.inputs, [&](ValueId input) { return marks[input]; });
}

bool only_moves(Opcode opcode) {
    return opcode == Opcode::identity || operators::family_of(opcode) == operators::Family::movement;
}

void mark_mixed_units(const Graph& graph, std::vector<bool>& wide) {
    std::vector<bool> probable(graph.values.size());
    std::vector<bool> magnified(graph.values.size());
    for (const Node& node : graph.nodes) {
        const Opcode op = node.opcode;
        const bool keeps_all =
            op == Opcode::concat || op == Opcode::reshape || op == Opcode::transpose || op == Opcode::identity;
        const bool moves = keeps_all || op == Opcode::slice;
        const bool squashes = op == Opcode::sigmoid || op == Opcode::softmax;
        probable[node.output] = squashes || (moves && any_input(node, probable));
        magnified[node.output] = (op == Opcode::mul && has_constant_where(graph, node, magnifies)) ||
                                 (!squashes && (moves || is_elementwise(op)) && any_input(node, magnified));
        if (keeps_all && probable[node.output] && magnified[node.output]) wide[node.output] = true;
    }
}

/// A mask is a constant, is made from one large negative number, or is an input that is added just before a Softmax.
void mark_masks(const Graph& graph, std::vector<bool>& wide) {
    std::vector<bool> masked(graph.values.size());
    std::vector<bool> given(graph.values.size());
    std::vector<bool> before_softmax(graph.values.size());
    for (const Port& input : graph.inputs) given[input.value] = true;
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (node->opcode == Opcode::softmax || (only_moves(node->opcode) && before_softmax[node->output]))
            before_softmax[node->inputs[0]] = true;
    }
    for (const Node& node : graph.nodes) {
        const Opcode op = node.opcode;
        given[node.output] = only_moves(op) && any_input(node, given);
        const bool makes_mask =
            (op == Opcode::mul || op == Opcode::where) && has_constant_where(graph, node, is_masking_number);
        const bool adds_mask = op == Opcode::add && (has_constant_where(graph, node, is_mask) ||
                                                     (before_softmax[node.output] && any_input(node, given)));
        masked[node.output] =
            makes_mask || adds_mask || ((only_moves(op) || op == Opcode::add) && any_input(node, masked));
        if (masked[node.output] && before_softmax[node.output]) wide[node.output] = true;
        if (op == Opcode::add && has_constant_where(graph, node, is_mask)) wide[node.output] = true;
    }
    // What makes the mask follows it, since its large number would not survive calibration.
    for (auto node = graph.nodes.rbegin(); node != graph.nodes.rend(); ++node) {
        if (!wide[node->output] || !masked[node->output]) continue;
        for (const ValueId input : node->inputs) wide[input] = wide[input] || masked[input];
    }
}

/// Gives the values from a divisor back to the squares that it sums, if it is a norm of a tensor as large as the
/// quotient.
std::vector<ValueId> parts_of_norm(const Graph& graph, const std::vector<const Node*>& producers,
                                   const Node& division) {
    const auto count = [&](ValueId value) { return element_count(graph.values[value].shape); };
    std::vector<ValueId> parts;
    bool reduces = false;
    for (const Node* node = producers[division.inputs[1]]; node != nullptr && parts.size() < longest_function;) {
        parts.push_back(node->output);
        std::vector<ValueId> computed = node->inputs;
        std::erase_if(computed, [&](ValueId input) { return graph.values[input].constant != nullptr; });
        if (reduces && node->opcode == Opcode::mul && computed.size() == 2 && computed[0] == computed[1]) {
            if (count(node->output) != count(division.output)) break;
            // Centring would round the values once more.
            const Node* source = producers[computed[0]];
            if (source != nullptr && source->opcode == Opcode::sub) parts.push_back(source->output);
            return parts;
        }
        const bool sums = node->opcode == Opcode::reduce_mean || node->opcode == Opcode::reduce_sum;
        if (computed.size() != 1 || !(sums || only_moves(node->opcode) || is_elementwise(node->opcode))) break;
        reduces = reduces || sums;
        node = producers[computed[0]];
    }
    return {};
}

/// The host does such a division anyway, so it may as well have an exact divisor.
void mark_variances(const Graph& graph, const std::vector<bool>& safe_divisors, std::vector<bool>& wide) {
    std::vector<const Node*> producers(graph.values.size());
    for (const Node& node : graph.nodes) {
        producers[node.output] = &node;
        if (node.opcode != Opcode::div || safe_divisors[node.inputs[1]]) continue;
        for (const ValueId part : parts_of_norm(graph, producers, node)) wide[part] = true;
    }
}

}  // namespace

std::vector<bool> find_wide_ranges(const Graph& graph, const std::vector<bool>& safe_divisors) {
    std::vector<bool> wide(graph.values.size());
    mark_masks(graph, wide);
    mark_mixed_units(graph, wide);
    mark_variances(graph, safe_divisors, wide);
    for (ValueId value = 0; value < wide.size(); ++value)
        wide[value] = wide[value] && !graph.values[value].quantisation;
    return wide;
}

}  // namespace dlavp::compiler::matching
