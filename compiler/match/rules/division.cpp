// Dividing by a computed tensor, which no engine does.

#include "dlavp/compiler/match/rules/rule.h"

namespace dlavp::compiler::matching {
namespace {

/// Follows operators from one operand of a node back towards the inputs, and remembers the nodes on the way.
class Backtrace {
public:
    Backtrace(const Terms& terms, NodeId start, std::size_t slot) : terms_(terms) { step(start, slot); }

    ClassId at() const { return terms_.graph().find(at_); }
    const std::vector<NodeId>& passed() const { return passed_; }

    /// Steps to the first operand of such an operator, if one computes the present tensor.
    const Attributes* back_over(Opcode opcode) {
        const std::optional<NodeId> node = find(opcode);
        if (!node) return nullptr;
        step(*node, 0);
        return &terms_.term(*node).get<Operator>()->attributes;
    }

    /// Steps over an operator with a single number, and gives that number, or `neutral` if there is none.
    float back_over_number(Opcode opcode, float neutral) {
        const std::optional<NodeId> node = find(opcode);
        for (std::size_t slot = opcode == Opcode::pow ? 1 : 0; node && slot < 2; ++slot) {
            const Constant* known = terms_.constant(terms_.graph().operand(*node, slot));
            if (known == nullptr || known->values->values.size() != 1) continue;
            step(*node, 1 - slot);
            return known->values->values[0];
        }
        return neutral;
    }

    bool back_over_square() {
        const std::optional<NodeId> node = find(Opcode::mul);
        if (!node || terms_.graph().operand(*node, 0) != terms_.graph().operand(*node, 1)) return false;
        step(*node, 0);
        return true;
    }

    void back_over_reshapes() {
        constexpr int most_reshapes = 4;
        for (int count = 0; count < most_reshapes && back_over(Opcode::reshape) != nullptr;) ++count;
    }

private:
    std::optional<NodeId> find(Opcode opcode) const { return terms_.find_operator(at_, opcode); }

    void step(NodeId node, std::size_t slot) {
        passed_.push_back(node);
        at_ = terms_.graph().operand(node, slot);
    }

    const Terms& terms_;
    ClassId at_ = 0;
    std::vector<NodeId> passed_;
};

/// Steps over an average of each element's neighbours along the channels of a tensor of `shape`, with zeros beyond
/// the ends. Gives how many it takes.
std::optional<std::int32_t> back_over_channel_average(const Terms& terms, Backtrace& trace, const Shape& shape) {
    constexpr std::size_t axis = 2;
    const Shape& pooled = terms.shape(trace.at());
    const Attributes* pool = trace.back_over(Opcode::average_pool);
    if (pool == nullptr || axis_layout(pooled, axis) != axis_layout(shape, 1)) return std::nullopt;
    const std::int32_t count = pool->window.kernel[0];
    if (pool->window != operators::Window{.kernel = {count, 1, 1}}) return std::nullopt;
    const Attributes* pad = trace.back_over(Opcode::pad);
    if (pad == nullptr || terms.shape(trace.at()) != pooled) return std::nullopt;
    Attributes centred{.shape = pad->shape};
    centred.start[axis] = (count - 1) / 2;
    return *pad == centred ? std::optional(count) : std::nullopt;
}

Built lrn_from_parts(Site& site) {
    Terms& terms = site.terms;
    if (site.shape().size() < 3 || terms.shape(site.operand(1)) != site.shape()) return std::nullopt;
    Backtrace trace(terms, site.nodes.root, 1);
    Attributes lrn;
    lrn.beta = trace.back_over_number(Opcode::pow, 1);
    lrn.gamma = trace.back_over_number(Opcode::add, 0);
    lrn.alpha = trace.back_over_number(Opcode::mul, 1);
    trace.back_over_reshapes();
    const std::optional<std::int32_t> count = back_over_channel_average(terms, trace, site.shape());
    trace.back_over_reshapes();
    if (!count || !trace.back_over_square() || trace.at() != site.operand(0)) return std::nullopt;
    lrn.count = *count;
    terms.attribute_to_all(trace.passed());
    return terms.add_operator(Opcode::lrn, {site.operand(0)}, lrn);
}

constexpr Rule divisions[] = {
    {.name = "lrn-from-parts",
     .sort = Rule::Sort::semantic,
     .summary = "Dividing by a power of the squares' average over neighbouring channels is LRN, as PyTorch spells it.",
     .match = "(div)",
     .when = [](const Site& site) { return site.terms.shape(site.operand(0)) == site.shape(); },
     .build = lrn_from_parts},
    {.name = "multiply-by-reciprocal",
     .sort = Rule::Sort::semantic,
     .summary = "A divisor that stays well above 0 goes through a table, and then multiplies.",
     .match = "(div ?x ?y)",
     .when = [](const Site& site) { return site.terms.facts(site["?y"]).safe_divisor; },
     .build = "(mul ?x (reciprocal ?y))"},
};

}  // namespace

std::span<const Rule> division_rules() { return divisions; }

}  // namespace dlavp::compiler::matching
