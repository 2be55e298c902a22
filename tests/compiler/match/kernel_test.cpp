#include <catch2/catch.hpp>

#include "dlavp/compiler/ir/network/evaluate.h"
#include "dlavp/compiler/match/match.h"
#include "dlavp/compiler/reference/reference.h"
#include "sketch.h"

namespace dlavp::compiler::kernel {

TEST_CASE("a kernel sums each product over the indices that its left side lacks") {
    const std::map<std::string, Tensor> values{{"A", {{2, 2}, {1, 2, 3, 4}}}};
    const std::pair<const char*, std::vector<float>> cases[] = {
        {"y[i] = A[i,j] * x[j]", {210, 430}},
        {"y[j] = A[i,j] * x[i] - 2 * x[j] + 1  # a comment", {291, 221}},
        {"y = A[i,i] * x[j]", {550}},
        {"y[j,i] = A[i,j] * x[i]", {10, 300, 20, 400}},
        {"t[i] = A[i,j]; y[i,j] = -t[i] + x[i]", {7, 7, 93, 93}},
    };
    for (const auto& [equations, expected] : cases) {
        const Graph graph = to_graph(parse(std::string("size i = 2, j = 2 constant A\n") + equations), values);
        const std::vector<Tensor> x{{{2}, {10, 100}}};
        CHECK(run_reference(graph, x).at(0).values == expected);
        CHECK(net::run_network(match(graph, arch::nv_small).network, x).at(0).values == expected);
    }
}

TEST_CASE("a mistake in a kernel is placed and explained") {
    // The caret marks where.
    const std::pair<std::string, const char*> cases[] = {
        {"^", "no equation"},
        {"^sise i = 2", "unknown declaration 'sise'"},
        {"size ^i = 0", "cannot have the size 0"},
        {"size i = 2, ^i = 3", "has a size already"},
        {"size i = 2 y[i] = x[i^", "expected ']'"},
        {"size i = 2 y[i] = x[i] * ^* 2", "expected the name"},
        {"size i = 2 y[i] = ^1e * x[i]", "expected a number"},
        {"size i = 2 y[i] = x[^j]", "'j' has no size"},
        {"size i = 2, j = 3 y[i] = x[i] * ^x[j]", "'x' is 3 here, but 2 before"},
        {"size i = 2 ^y[i] = y[i] * x[i]", "already"},
        {"size i = 2 ^y[i,i] = x[i]", "repeats an index"},
        {"size i = 2 constant ^W y[i] = w[i]", "no equation reads 'W'"},
        {"size i = 100000, j = 100000 ^y[i,j] = x[i]", "elements"},
    };
    for (auto [text, message] : cases) {
        INFO(text);
        const std::size_t at = text.find('^');
        try {
            to_graph(parse(text.erase(at, 1)));
            FAIL("it was accepted");
        } catch (const Mistake& mistake) {
            CHECK_THAT(mistake.what(), Catch::Contains(message));
            CHECK(mistake.at == at);
        }
    }
}

TEST_CASE("a chain of products takes the same layers in its worst order as in its best") {
    const std::string sizes = "size i = 96, j = 40, k = 112, l = 24\n";
    for (const char* constants : {"", "constant B\n", "constant A, B, C\n"}) {
        INFO(constants);
        const Graph worst = to_graph(parse(sizes + constants + "y[i] = A[i,j] * B[j,k] * C[k,l] * x[l]"));
        const Graph best =
            to_graph(parse(sizes + constants + "u[k] = C[k,l] * x[l]; v[j] = B[j,k] * u[k]; y[i] = A[i,j] * v[j]"));
        const MatchResult result = match(worst, arch::nv_small);
        CHECK(result.fallbacks.empty());
        CHECK(result.chosen.estimated_cycles == Approx(match(best, arch::nv_small).chosen.estimated_cycles).margin(8));
        const Tensor actual = net::run_network(result.network, testing::random_inputs(worst)).at(0);
        CHECK(testing::relative_error(actual, run_reference(worst, testing::random_inputs(worst)).at(0)) < 1e-5);
    }
}

}  // namespace dlavp::compiler::kernel
