#include <catch2/catch.hpp>

#include "dlavp/compiler/match/egraph/extraction.h"
#include "dlavp/compiler/match/egraph/saturation.h"

namespace dlavp::egraph {
namespace {

/// Each symbol is a letter, and its own kind.
struct Letters : Language {
    EGraph graph{*this};

    bool same_symbol(NodeId /*a*/, NodeId /*b*/) const override { return true; }
    void merge_facts(ClassId /*kept*/, ClassId /*absorbed*/) override {}
    NodeId add(char letter, std::vector<ClassId> operands = {}) {
        return graph.add({.kind = static_cast<Kind>(letter), .operands = std::move(operands)});
    }
    static Pattern pattern(const char* text) {
        return {text, [](std::string_view name) { return std::vector<Kind>{static_cast<Kind>(name[0])}; }};
    }
    /// A letter costs its place in the alphabet; 'z' cannot be computed.
    std::vector<std::optional<Choice>> cheapest() const {
        return extract(graph, [&](NodeId id) {
            const Kind letter = graph.node(id).kind;
            return letter == 'z' ? std::nullopt : std::optional<double>(letter - 'a' + 1);
        });
    }
};

}  // namespace

TEST_CASE("equal operands make equal expressions") {
    Letters letters;
    const NodeId a = letters.add('a');
    const NodeId b = letters.add('b');
    const NodeId over_a = letters.add('g', {letters.add('f', {a})});
    const NodeId over_b = letters.add('g', {letters.add('f', {b})});
    CHECK(letters.add('g', {letters.add('f', {a})}) == over_a);
    CHECK(letters.graph.find(over_b) != over_a);
    letters.graph.merge(b, a);
    CHECK(letters.graph.find(over_b) == over_a);
}

TEST_CASE("a pattern looks at the operand that it names, and not at retired nodes") {
    Letters letters;
    const NodeId a = letters.add('a');
    const NodeId b = letters.add('b');
    const NodeId root = letters.add('f', {a, b});
    CHECK(Letters::pattern("(f (b))").search(letters.graph, root).empty());
    CHECK(Letters::pattern("(g|f _ (c|b))").search(letters.graph, root).at(0) == Match{root, a, b});
    letters.graph.retire(b);
    CHECK(Letters::pattern("(f _ (b))").search(letters.graph, root).empty());
}

TEST_CASE("a variable is one class wherever it appears, and a deep pattern sees a change at its foot") {
    Letters letters;
    EGraph& graph = letters.graph;
    const NodeId a = letters.add('a');
    const NodeId b = letters.add('b');
    const NodeId c = letters.add('c');
    letters.add('f', {letters.add('g', {letters.add('h', {b})}), a});
    const Pattern pattern = Letters::pattern("(f (g (h (?foot:k ?x))) ?x)");
    std::vector<NodeId> feet;
    Saturation saturation(graph,
                          {{pattern, [&](const Match& m) { feet.push_back(m[pattern.part_named("?foot").value()]); }}});
    saturation.run();
    const NodeId foot = letters.add('k', {c});
    graph.merge(b, foot);
    saturation.run();
    CHECK(feet.empty());
    graph.merge(a, c);
    saturation.run();
    CHECK(feet == std::vector{foot});
}

TEST_CASE("a malformed pattern is refused") {
    for (const char* text : {"", "(f", "(f g)", "(f ?x))", "(f  ?x)"})
        CHECK_THROWS_AS(Letters::pattern(text), std::logic_error);
}

TEST_CASE("saturation reaches users of a class that grew, and says which limit stopped it") {
    Letters letters;
    EGraph& graph = letters.graph;
    const NodeId a = letters.add('a');
    const NodeId root = letters.add('f', {a});
    const Rewrite cancel{Letters::pattern("(f (g ?x))"), [&](const Match& m) { graph.merge(m[0], m[2]); }};
    Saturation saturation(graph, {cancel});
    CHECK(saturation.run() == Stop::saturated);
    const NodeId b = letters.add('b');
    graph.merge(a, letters.add('g', {b}));
    CHECK(saturation.run() == Stop::saturated);
    CHECK(graph.find(b) == root);

    const Rewrite endless{Letters::pattern("(h)"), [&](const Match& m) {
                              graph.merge(m[0], letters.add('h', {letters.add('s', {graph.operand(m[0], 0)})}));
                          }};
    const auto stop_under = [&](char leaf, const Limits& limits) {
        letters.add('h', {letters.add(leaf)});
        return Saturation(graph, {endless}, limits).run();
    };
    CHECK(stop_under('p', {.new_nodes = 10}) == Stop::new_nodes);
    CHECK(stop_under('q', {.matches = 10}) == Stop::matches);
    CHECK(stop_under('r', {.class_size = 10}) == Stop::class_size);
}

TEST_CASE("extraction avoids cycles and what cannot be computed") {
    Letters letters;
    const NodeId dear = letters.add('y');
    letters.graph.merge(dear, letters.add('a', {dear}));
    letters.graph.merge(dear, letters.add('a', {letters.add('z')}));
    CHECK(letters.cheapest()[dear].value().node == dear);
    const NodeId cheap = letters.add('b', {letters.add('c')});
    letters.graph.merge(dear, cheap);
    CHECK(letters.cheapest()[dear].value().node == cheap);
}

TEST_CASE("extraction counts shared operands once, however often branches rejoin") {
    Letters letters;
    NodeId top = letters.add('a');
    constexpr int diamonds = 2000;
    for (int level = 0; level < diamonds; ++level)
        top = letters.add('a', {letters.add('b', {top}), letters.add('c', {top})});
    CHECK(letters.cheapest()[top].value().cost == 1 + 6 * diamonds);
}

}  // namespace dlavp::egraph
