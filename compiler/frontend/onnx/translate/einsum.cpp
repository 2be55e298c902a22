#include <algorithm>
#include <cctype>

#include "dlavp/compiler/frontend/onnx/translate/translators.h"
#include "dlavp/compiler/ir/graph/contraction.h"
#include "dlavp/support/text.h"

namespace dlavp::compiler {
namespace {

/// A letter's index is its code. The axes under an ellipsis follow, counted from the last.
constexpr Index first_unnamed = 128;
constexpr std::size_t most_einsum_operands = 64;

/// Gives the indices of one side's term, whose ellipsis, if it has one, stands for `unnamed` axes.
Indices einsum_indices(const std::string& term, std::size_t unnamed) {
    Indices indices;
    const std::size_t ellipsis = term.find("...");
    for (std::size_t at = 0; at < term.size(); ++at) {
        if (at == ellipsis) {
            for (std::size_t axis = unnamed; axis-- > 0;) indices.push_back(first_unnamed + axis);
            at += 2;
        } else if (term[at] > 0 && std::isalpha(term[at]) != 0) {
            indices.push_back(static_cast<Index>(term[at]));
        } else {
            reject("the equation's term '{}' may hold only letters and one ellipsis", term);
        }
    }
    return indices;
}

/// Notes the operand's extents, and leaves out its axes of extent 1, which broadcast.
Labelled einsum_operand(OnnxNode& node, std::size_t slot, const Indices& indices, std::vector<std::int64_t>& extents) {
    Labelled operand{.value = node.input(slot), .shape = node.shape(slot)};
    if (indices.size() != operand.shape.size()) {
        reject("the equation names {} axes of input {}, which has {}", indices.size(), slot, operand.shape.size());
    }
    for (std::size_t axis = 0; axis < indices.size(); ++axis) {
        const std::int64_t extent = operand.shape[axis];
        std::int64_t& known = extents[indices[axis]];
        if (extent == 1) continue;
        if (known != 1 && known != extent) reject("one index stands for axes of {} and of {} elements", known, extent);
        known = extent;
        operand.indices.push_back(indices[axis]);
    }
    return operand;
}

void translate_einsum(OnnxNode& node) {
    const onnx_file::Attribute* attribute = node.attribute("equation");
    if (attribute == nullptr) reject("the attribute 'equation' is missing");
    std::string equation = attribute->text;
    std::erase(equation, ' ');
    const std::size_t arrow = equation.find("->");
    const std::string left = equation.substr(0, arrow);
    const std::vector<std::string> terms = split(left, ',');
    if (terms.empty() || terms.size() != node.input_count() || terms.size() > most_einsum_operands) {
        reject("the equation has {} terms for {} inputs; the limit is {}", terms.size(), node.input_count(),
               most_einsum_operands);
    }

    std::vector<std::int64_t> extents(first_unnamed + operators::largest_rank, 1);
    std::vector<Labelled> operands;
    std::size_t most_unnamed = 0;
    for (std::size_t slot = 0; slot < terms.size(); ++slot) {
        const std::size_t rank = node.shape(slot).size();
        const std::size_t unnamed = rank - std::min(rank, einsum_indices(terms[slot], 0).size());
        operands.push_back(einsum_operand(node, slot, einsum_indices(terms[slot], unnamed), extents));
        most_unnamed = std::max(most_unnamed, unnamed);
    }

    // Without an arrow, the result has the letters that occur once.
    std::string right = "...";
    for (char letter = 'A'; letter <= 'z'; ++letter) {
        if (std::ranges::count(left, letter) == 1) right += letter;
    }
    const Indices result =
        einsum_indices(arrow == std::string::npos ? right : equation.substr(arrow + 2), most_unnamed);
    if (std::set(result.begin(), result.end()).size() < result.size()) reject("the equation's result repeats an index");
    Contractor contractor(extents,
                          [&](Opcode opcode, const std::vector<ValueId>& inputs, const Attributes& attributes) {
                              return node.build.emit(opcode, inputs, attributes);
                          });
    node.give(contractor.contract(operands, result).value);
}

}  // namespace

Translators einsum_translators() { return {{"Einsum", {translate_einsum}}}; }

}  // namespace dlavp::compiler
