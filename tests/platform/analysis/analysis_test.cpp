#include <catch2/catch.hpp>

#include "dlavp/platform/analysis/dependence_graph.h"
#include "dlavp/platform/analysis/estimates.h"
#include "dlavp/platform/analysis/time_shares.h"

namespace dlavp::platform {
namespace {

arch::Region bytes_at(std::uint64_t address, std::uint64_t count) { return {{arch::Ram::dram, address}, count}; }

LayerSpan pooling_span(std::uint32_t core, std::uint64_t start, std::uint64_t end, arch::Region read,
                       arch::Region written) {
    return {{"", {}, start, end, {read}, {written}}, core, "pdp", arch::Pipeline::pdp, end - start};
}

TEST_CASE("the critical path follows the longer branch, and the shorter one has slack") {
    const Inference diamond{.total_cycles = 120,
                            .layers = {pooling_span(0, 5, 20, bytes_at(0, 64), bytes_at(100, 64)),
                                       pooling_span(0, 22, 90, bytes_at(100, 64), bytes_at(200, 32)),
                                       pooling_span(1, 24, 40, bytes_at(100, 16), bytes_at(232, 32)),
                                       pooling_span(0, 93, 110, bytes_at(200, 64), bytes_at(0, 8))}};
    const DependenceGraph graph = build_dependence_graph(diamond);
    std::vector<std::uint64_t> slack;
    std::vector<std::uint64_t> ends;
    std::vector<std::array<std::uint64_t, 3>> data;
    for (const auto& operation : graph.operations) slack.push_back(operation.slack);
    for (const auto& step : graph.critical_path) ends.push_back(step.end);
    for (const auto& edge : graph.edges) {
        if (edge.cause == DependenceGraph::Cause::data) data.push_back({edge.from, edge.to, edge.bytes});
    }
    CHECK(slack == std::vector<std::uint64_t>{0, 50, 0, 0});
    CHECK(ends == std::vector<std::uint64_t>{5, 20, 22, 90, 93, 110, 120});
    CHECK(data == std::vector<std::array<std::uint64_t, 3>>{{0, 1, 16}, {0, 2, 64}, {1, 3, 32}, {2, 3, 32}});
}

TEST_CASE("interleaved lines of one buffer do not depend on each other") {
    const auto lines_from = [](std::uint64_t address) { return arch::Region{{arch::Ram::dram, address}, 8, 4, 16}; };
    const Inference halves{.total_cycles = 30,
                           .layers = {pooling_span(0, 0, 20, bytes_at(500, 8), lines_from(0)),
                                      pooling_span(1, 0, 30, lines_from(8), bytes_at(600, 8))}};
    CHECK(build_dependence_graph(halves).edges.empty());
}

TEST_CASE("time is shared out by a layer's stalls and beats") {
    LayerSpan layer = pooling_span(0, 10, 110, {}, {});
    layer.work = 70;
    layer.stalls[static_cast<std::size_t>(timing::Stall::input_fetch)] = 30;
    layer.dram_read_bytes = 50 * 8;
    const TimeShares shares =
        share_out_time({.total_cycles = 140, .layers = {layer}, .host_operators = {{"", {}, 115, 135}}}, 8);
    CHECK(shares.communication == 30);
    CHECK(shares.both == 20);
    CHECK(shares.computation == 50 + 20);
    CHECK(shares.idle == 20);
}

TEST_CASE("the area of the primer's largest and smallest designs is within 5%") {
    CHECK(area_mm2({.config = arch::nv_large}, {}) == Approx(3.3).epsilon(0.05));
    CHECK(area_mm2({.config = arch::nv_small}, {}) == Approx(0.55).epsilon(0.05));
}

}  // namespace
}  // namespace dlavp::platform
