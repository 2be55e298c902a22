#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "dlavp/compiler/match/egraph/pattern.h"
#include "dlavp/compiler/match/terms/terms.h"

namespace dlavp::compiler::matching {

/// One place where a rule's pattern fits: a root node and, if the pattern has two, an inner one.
struct Site {
    Terms& terms;
    egraph::Match nodes{};
    /// Why the rule did not apply, if a user would want to know.
    std::string refusal{};

    template <typename T>
    const T& root() const {
        return *terms.term(nodes.root).get<T>();
    }
    template <typename T>
    const T& inner() const {
        return *terms.term(nodes.inner).get<T>();
    }
    Opcode opcode() const { return root<Operator>().opcode; }
    const Attributes& attributes() const { return root<Operator>().attributes; }
    const Shape& shape() const { return terms.shape(nodes.root); }
    arch::Size size() const { return terms.size(nodes.root); }
    std::vector<ClassId> operands() const { return terms.operands(nodes.root); }
    ClassId operand(std::size_t slot = 0) const { return terms.graph().operand(nodes.root, slot); }
    ClassId inner_operand(std::size_t slot = 0) const { return terms.graph().operand(nodes.inner, slot); }
    bool inner_has_one_reader() const { return terms.facts(nodes.inner).readers == Readers::one; }
    Layout preferred_layout() const { return terms.facts(nodes.root).preferred.value_or(default_layout(shape())); }
    /// What the inner node, a load, reads.
    Held held() const { return terms.held(nodes.inner); }
    /// The root's tensor, as `cube` holds it.
    ClassId load(ClassId cube, const Layout& layout) const { return terms.load({cube, shape(), layout}); }

    /// Records one of the sentences of limits.h with the offending value, and gives no result.
    std::nullopt_t refuse(const char* limit, const std::string& value) {
        refusal = std::string(limit) + ", but " + value;
        return std::nullopt;
    }
};

using Built = std::optional<ClassId>;

/// An equality: wherever `match` fits and `when` agrees, the root equals what `build` gives.
struct Rule {
    /// A pattern maps an operator onto the hardware as it stands. Semantic rewrites are all the rest.
    enum class Sort { pattern, semantic };
    enum class Effect {
        adds,      ///< another way to compute the root
        absorbs,   ///< one that does the inner node's work too
        replaces,  ///< as `absorbs`, and always better than the root, which is retired
    };

    const char* name = "";
    Sort sort = Sort::pattern;
    const char* summary = "";
    const char* match = "";
    bool (*when)(const Site&) = nullptr;
    Built (*build)(Site&) = nullptr;
    Effect effect = Effect::adds;
};

std::span<const Rule> conversion_rules();
std::span<const Rule> contraction_rules();
std::span<const Rule> function_rules();
std::span<const Rule> arithmetic_rules();
std::span<const Rule> division_rules();
std::span<const Rule> volume_rules();
std::span<const Rule> convolution_rules();
std::span<const Rule> product_rules();
std::span<const Rule> pooling_rules();
std::span<const Rule> reduction_rules();
std::span<const Rule> movement_rules();
std::span<const Rule> resampling_rules();
std::span<const Rule> selection_rules();
std::span<const Rule> border_rules();
std::span<const Rule> oversize_rules();
std::span<const Rule> interleaving_rules();
std::span<const Rule> fusion_rules();

/// In the order that they are tried.
std::vector<Rule> all_rules();

}  // namespace dlavp::compiler::matching
