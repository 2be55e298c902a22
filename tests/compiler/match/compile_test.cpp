// What the whole compiler promises about a loadable, without running it.

#include "dlavp/compiler/driver/compile.h"

#include <catch2/catch.hpp>
#include <map>
#include <stdexcept>

#include "dlavp/compiler/frontend/onnx/import.h"
#include "dlavp/compiler/ir/graph/macs.h"
#include "dlavp/compiler/match/search.h"
#include "dlavp/firmware/loadable/host/read.h"
#include "dlavp/support/csv.h"
#include "dlavp/support/parallel.h"
#include "dlavp/tests/harness/reference_data.h"
#include "on_platform.h"
#include "random_graph.h"

namespace dlavp::compiler {
namespace {

using testing::Sketch;
using testing::square;

constexpr CompileOptions unsearched{.search = CompileOptions::Search::off};

loadable::Program compiled(const Graph& graph, const arch::Config& config, const CompileOptions& options = unsearched,
                           const CalibrationSource& calibration = {}) {
    return loadable::read(compile(graph, config, options, calibration).loadable, "compiled", config).program;
}

/// Counts the hardware layers of one ONNX node, or those of all.
std::uint64_t accelerator_macs(const loadable::Program& program, const std::string& node = "") {
    std::uint64_t macs = 0;
    for (const loadable::Stage& stage : program.stages) {
        for (const loadable::Task& task : stage) {
            for (const loadable::HardwareLayer& layer : task.layers) {
                if (node.empty() || std::ranges::count(layer.nodes, node) > 0) macs += layer.macs.value();
            }
        }
    }
    return macs;
}

std::uint64_t all_macs(const loadable::Program& program) {
    return accelerator_macs(program) + program.host_macs.value();
}

}  // namespace

TEST_CASE("each node's layers carry its own multiply-adds on any hardware", "[macs][slow]") {
    Sketch s;
    const ValueId stem = s.conv(s.input({1, 6, 32, 32}), 32, square(7, 2, 3));
    const ValueId dense = s.conv(s.relu(stem), 32, square(3, 1, 1));
    const ValueId depthwise = s.conv(s.relu(dense), 32, square(3, 1, 1), 32);
    const ValueId pooled = s.op(Opcode::average_pool, {depthwise}, {.window = square(4, 4)});
    const ValueId resized = s.resize(s.slice(pooled, 1, 3, 9), 2, operators::Interpolation::linear);
    const ValueId grown = s.op(Opcode::conv_transpose, {resized, s.constant({9, 5, 3, 3})}, {.window = square(3, 2)});
    const ValueId product = s.op(Opcode::matmul, {s.reshape(grown, {5, 289}), s.input({289, 7})});
    const Graph& graph = s.ending_in(product);
    const std::map<ValueId, std::uint64_t> expected{{stem, 16 * 16 * 32 * 6 * 49},
                                                    {dense, 16 * 16 * 32 * 32 * 9},
                                                    {depthwise, 16 * 16 * 32 * 9},
                                                    {grown, 8 * 8 * 9 * 5 * 9},
                                                    {product, 5 * 289 * 7}};
    CompileOptions shared = unsearched;
    shared.cores = 3;
    shared.sram_bytes = 16384;
    shared.winograd = CompileOptions::Winograd::all;
    const CompileOptions options = GENERATE_COPY(unsearched, shared);
    const loadable::Program program = compiled(graph, GENERATE(arch::nv_small, arch::nv_large, arch::nv_full), options);
    std::uint64_t total = 0;
    for (const Node& node : graph.nodes) {
        if (!expected.contains(node.output)) continue;
        CHECK(accelerator_macs(program, graph.origins[node.origin].name) == expected.at(node.output));
        total += expected.at(node.output);
    }
    CHECK(all_macs(program) == total);
}

TEST_CASE("products on the host, reordered or repeated keep their multiply-adds", "[macs]") {
    Sketch on_host;
    const Graph& computed_weights =
        on_host.ending_in(on_host.op(Opcode::conv, {on_host.input({1, 8, 6, 7}), on_host.input({4, 8, 1, 1})}));
    CHECK(compiled(computed_weights, arch::nv_small).host_macs == 6 * 7 * 8 * 4);

    Sketch s;
    const ValueId x = s.input({16, 32});
    const ValueId weights = s.constant({32, 64});
    s.ending_in(s.op(Opcode::matmul, {s.op(Opcode::matmul, {x, s.constant({32, 64})}), s.constant({64, 8})}));
    for (const Opcode last : {Opcode::relu, Opcode::tanh})
        s.ending_in(s.op(last, {s.op(Opcode::matmul, {x, weights})}));
    CHECK(all_macs(compiled(s.graph, arch::nv_small)) == 3 * 16 * 32 * 64 + 16 * 64 * 8);
}

TEST_CASE("random graphs keep their multiply-adds on random hardware", "[macs][slow]") {
    for (unsigned seed = 0; seed < 60; ++seed) {
        const testing::RandomGraph random(seed, 6);
        INFO("seed " << seed << "\n" << to_string(random.graph));
        std::uint64_t macs = 0;
        for (const Node& node : random.graph.nodes) macs += count_macs(random.graph, node);
        CHECK(all_macs(compiled(random.graph, testing::random_config(seed))) == macs);
    }
}

TEST_CASE("published models have their known multiply-adds", "[macs][slow]") {
    const std::map<std::string, Shape> open_shapes{{"ppocr_text_det", {1, 3, 256, 256}},
                                                   {"retinaface_mobilenet", {1, 3, 640, 640}}};
    const CsvTable index(testing::reference_data("models/index.csv"));
    REQUIRE(!index.rows().empty());
    for (const CsvRow& row : index.rows()) {
        const std::string name = index.cell(row, "name");
        INFO(name);
        const OnnxModel model(testing::reference_data("models/" + name + "/model.onnx"));
        ImportOptions options;
        if (open_shapes.contains(name)) options.input_shapes[model.inputs().at(0).name] = open_shapes.at(name);
        const Graph graph = model.to_graph(options);
        for (const arch::Config& config : {arch::nv_small, arch::nv_large, arch::nv_full}) {
            CHECK(all_macs(compiled(graph, config)) == std::stoull(index.cell(row, "macs")));
        }
    }
}

TEST_CASE("a loadable is calibrated by samples, by the model's own scales, or by being fp16") {
    Sketch s;
    const ValueId x = s.input();
    const ValueId y = s.conv(x, 8);
    const Graph& graph = s.ending_in(y);
    CompileOptions fp16 = unsearched;
    fp16.precision = CompileOptions::Precision::fp16;
    CHECK_FALSE(compiled(graph, arch::nv_small).calibrated);
    CHECK(compiled(graph, arch::nv_small, unsearched, {1, [&](std::size_t) { return testing::random_inputs(graph); }})
              .calibrated);
    CHECK(compiled(graph, arch::nv_full, fp16).calibrated);
    s.on_grid(x, 0.01F);
    CHECK_FALSE(compiled(graph, arch::nv_small).calibrated);
    s.on_grid(y, 0.02F);
    CHECK(compiled(graph, arch::nv_small).calibrated);
}

TEST_CASE("a change of layout makes up a bounded number of weights") {
    // One form of the product has 12,648 channels, of which the pool would select 527 sets.
    Sketch s;
    const ValueId product = s.op(Opcode::matmul, {s.input({1, 24, 31, 7}), s.constant({7, 17})});
    const matching::Search search(s.ending_in(s.op(Opcode::max_pool, {product}, {.window = square(3)})),
                                  {arch::nv_small});
    std::size_t weights = 0;
    for (egraph::NodeId id = 0; id < search.terms().graph().size(); ++id) {
        const auto* sdp = search.terms().term(id).get<net::Sdp>();
        if (sdp != nullptr && sdp->has_constant_weights()) weights += sdp->convolution->weights->values.size();
    }
    CHECK(weights < 16'000'000);
}

TEST_CASE("threads may compile at once and make trial loadables, and a trial's fault ends the compilation", "[slow]") {
    Sketch s;
    const Graph& graph = s.ending_in(s.conv(s.relu(s.conv(s.input({1, 32, 24, 24}), 64, square(3))), 64, square(3)));
    const CompileOptions options{.sram_bytes = 1 << 20, .search_budget = 40};
    std::vector<Bytes> loadables(3);
    std::vector<int> repeatable(loadables.size());
    parallel_for(loadables.size(), 3, [&](std::size_t thread) {
        const TrialRuns trials = [&](std::size_t count, const std::function<Bytes(std::size_t)>& loadable) {
            std::vector<Bytes> made(count);
            parallel_for(count, 3, [&](std::size_t i) { made[i] = loadable(i); });
            repeatable[thread] = made.back() == loadable(count - 1);
            return std::vector<std::vector<std::uint64_t>>{};
        };
        loadables[thread] = compile(graph, arch::nv_large, options, {}, {}, trials).loadable;
    });
    CHECK(repeatable == std::vector{1, 1, 1});
    CHECK(std::ranges::count(loadables, loadables[0]) == 3);

    const TrialRuns faulting = [](std::size_t, const auto&) -> std::vector<std::vector<std::uint64_t>> {
        throw std::runtime_error("a trial faulted");
    };
    CHECK_THROWS_WITH(compile(graph, arch::nv_large, options, {}, {}, faulting), "a trial faulted");
}

}  // namespace dlavp::compiler
