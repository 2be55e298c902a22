// Functions of one tensor, however they are spelled.

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "dlavp/compiler/match/lowering/activation.h"
#include "dlavp/compiler/match/rules/rule.h"
#include "dlavp/compiler/match/uses.h"

namespace dlavp::compiler::matching {
namespace {

/// This is the element-wise operators that end at one node, grown backwards from it, latest first.
class Cone {
public:
    Cone(Terms& terms, NodeId tip) : terms_(terms), tip_(tip), valid_(take_in(tip)) {}

    /// Says whether the operators so far read a single tensor.
    bool has_one_source() const { return valid_ && sources_.size() == 1; }
    bool source_has_one_reader() const { return terms_.facts(*sources_.begin()).readers == Readers::one; }

    /// Takes in further operators, until there is a single source again.
    bool grow() {
        do {
            valid_ = valid_ && !sources_.empty() && members_.size() < longest_function &&
                     take_in(sources_.extract(*sources_.rbegin()).value());
        } while (valid_ && !has_one_source());
        return valid_;
    }

    ClassId add_function() const {
        const ClassId source = *sources_.begin();
        std::map<ClassId, net::ScalarFunction> functions{{source, {}}};
        for (const NodeId member : members_) {
            std::vector<net::ScalarFunction> operands;
            for (const ClassId operand : terms_.operands(member)) {
                const Constant* known = terms_.constant(operand);
                operands.push_back(known != nullptr ? net::ScalarFunction::constant(known->values->values[0])
                                                    : functions.at(operand));
            }
            const Operator& op = *terms_.term(member).get<Operator>();
            functions[member] = net::ScalarFunction::apply(op.opcode, op.attributes, operands);
        }
        terms_.attribute_to_all({members_.begin(), members_.end()});
        return terms_.add_tensor(Function{functions.at(tip_)}, terms_.shape(tip_), {source});
    }

private:
    bool take_in(NodeId node) {
        const auto* op = terms_.term(node).get<Operator>();
        if (op == nullptr || !is_elementwise(op->opcode)) return false;
        members_.insert(node);
        for (const ClassId operand : terms_.operands(node)) {
            const bool is_known = terms_.constant(operand) != nullptr;
            if (element_count(terms_.shape(operand)) != (is_known ? 1 : element_count(terms_.shape(tip_))))
                return false;
            if (!is_known) sources_.insert(operand);
        }
        return true;
    }

    Terms& terms_;
    NodeId tip_;
    std::set<NodeId> members_;
    std::set<ClassId> sources_;
    bool valid_;
};

Built single_function(Site& site) {
    const Cone cone(site.terms, site.nodes.root);
    return cone.has_one_source() ? Built(cone.add_function()) : std::nullopt;
}

Built rejoining_function(Site& site) {
    Cone cone(site.terms, site.nodes.root);
    return !cone.has_one_source() && cone.grow() ? Built(cone.add_function()) : std::nullopt;
}

Built composed_function(Site& site) {
    Cone cone(site.terms, site.nodes.root);
    if (!cone.has_one_source() && !cone.grow()) return std::nullopt;
    std::optional<Cone> widest;
    while (cone.source_has_one_reader() && cone.grow()) widest.emplace(cone);
    return widest ? Built(widest->add_function()) : std::nullopt;
}

Built apply_layer(const Site& site, net::Operation operation) {
    const Held held = site.held();
    return site.load(site.terms.add_layer(std::move(operation), site.terms.size(held.cube), {held.cube}), held.layout);
}

Built function_as_activation(Site& site) {
    const std::optional<LinearPieces> pieces = as_linear_pieces(site.root<Function>().function);
    if (!pieces) return std::nullopt;
    net::Sdp sdp{.activation = pieces->activation};
    if (pieces->scale != 1) sdp.scale.assign(u32(site.held().layout.channels), pieces->scale);
    if (pieces->bias != 0) sdp.bias.assign(u32(site.held().layout.channels), pieces->bias);
    return sdp == net::Sdp{} ? site.load(site.held().cube, site.held().layout) : apply_layer(site, std::move(sdp));
}

constexpr Rule scalar_functions[] = {
    {.name = "operator-as-function",
     .summary = "An element-wise operator of one tensor and scalars is a function of that tensor.",
     .match = "(unary|binary|where)",
     .build = single_function},
    {.name = "rejoin-functions",
     .sort = Rule::Sort::semantic,
     .summary = "So is an operator on several functions of one tensor, as in x * sigmoid(x).",
     .match = "(binary|where)",
     .build = rejoining_function},
    {.name = "compose-functions",
     .sort = Rule::Sort::semantic,
     .summary = "A function of a function that nothing else reads is one function.",
     .match = "(unary|binary|where)",
     .build = composed_function},
    {.name = "function-as-activation",
     .summary = "SDP computes clipped lines and leaky ReLUs without a table.",
     .match = "(function (load))",
     .build = function_as_activation,
     .effect = Rule::Effect::replaces},
    {.name = "function-as-sdp-table",
     .summary = "Any other function is SDP's table, where it has one.",
     .match = "(function (load))",
     .when = [](const Site& site) { return site.terms.target().config.sdp_lut != 0; },
     .build =
         [](Site& site) {
             return apply_layer(site, net::Sdp{.activation = {.table = site.root<Function>().function}});
         }},
    {.name = "function-as-cdp-table",
     .summary = "Or it is CDP's table.",
     .match = "(function (load))",
     .build = [](Site& site) { return apply_layer(site, net::Table{site.root<Function>().function}); }},
};

}  // namespace

std::span<const Rule> function_rules() { return scalar_functions; }

}  // namespace dlavp::compiler::matching
