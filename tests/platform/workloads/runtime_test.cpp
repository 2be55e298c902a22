#include <algorithm>
#include <catch2/catch.hpp>

#include "dlavp/platform/workloads/network/runner.h"
#include "dlavp/support/processes.h"
#include "dlavp/tests/firmware/examples/programs.h"

namespace dlavp::platform {
namespace {

using Catch::Contains;
using namespace testing;

float example_input(std::uint64_t sample, std::size_t element) {
    return static_cast<float>((element * 7 + sample * 13) % 101) - 50;
}

/// Feeds a program different samples, and counts those that come back in order and as `expected` says.
class Trial {
public:
    Trial(const loadable::Program& program, std::uint64_t samples, float (*expected)(float))
        : loadable_(written(program)), workload{&loadable_, {}, samples} {
        workload.inputs = [this](std::uint64_t sample) {
            Tensor tensor{loadable_.program.inputs[0].shape};
            for (std::int64_t i = 0; i < element_count(tensor.shape); ++i) {
                tensor.values.push_back(example_input(sample, i));
            }
            return SampleData{{tensor}};
        };
        workload.outputs = [this, expected](std::uint64_t sample, SampleData data) {
            std::size_t element = 0;
            const auto is_right = [&](float y) { return y == expected(example_input(sample, element++)); };
            if (sample == right && std::ranges::all_of(data.tensors[0].values, is_right)) ++right;
        };
    }

    WorkloadMeasurements run(const SocSpec& spec) { return simulate(spec, {&workload, 1}).workloads[0]; }

private:
    loadable::Loadable loadable_;

public:
    NetworkJob workload;
    std::uint64_t right = 0;
};

float plus_three(float x) { return x + 3; }
float two_minus(float x) { return 2 - x; }

SocSpec with_link() {
    SocSpec spec;
    spec.link.emplace();
    spec.link->bytes_per_second = 1'000'000'000;
    return spec;
}

TEST_CASE("layers run in the order of their dependencies, and their spans make up the inference") {
    Trial trial(counting_program(3), 2, plus_three);
    std::vector<float> seen;
    trial.workload.keeps_layers = true;
    trial.workload.outputs = [&, check = trial.workload.outputs](std::uint64_t sample, const SampleData& data) {
        seen.push_back(data.layers.at("sum")[0]);
        check(sample, data);
    };
    const Inference first = trial.run({}).first;
    CHECK(trial.right == 2);
    CHECK(seen == std::vector<float>{-47, -34});
    REQUIRE(first.layers.size() == 3);
    CHECK(first.dram.read == 3 * 4096);
    std::uint64_t busy = 0;
    for (const LayerRecord& layer : first.layers) busy += layer.end - layer.start;
    CHECK(first.accelerator_cycles == busy);
    CHECK(first.layers[2].end < first.cycles());
    // The next layer is programmed while one runs, so only the interrupt and the enables lie between them.
    CHECK(first.layers[2].start - first.layers[1].end < 300);
}

TEST_CASE("independent layers use both register groups") {
    loadable::Program program = counting_program(1);
    program.stages[0][0].layers.push_back(adding_layer(example_cube(0), example_cube(2), 5));
    const Inference first = Trial(program, 1, plus_three).run({}).first;
    CHECK(first.layers[1].start < first.layers[0].end);
}

TEST_CASE("host operators run between hardware layers, on any number of cores") {
    Trial trial(negating_program(), 5, two_minus);
    const Inference first = trial.run({.cores = 2}).first;
    CHECK(trial.right == 5);
    REQUIRE(first.host_operators.size() == 3);
    CHECK(first.host_operators[1].nodes == std::vector<std::string>{"Neg"});
    CHECK(first.host_operators[0].start >= first.layers[0].end);
    CHECK(first.host_operators[2].end <= first.layers[1].start);
    CHECK(first.host_operators[0].reads[0].at == first.layers[0].writes[0].at);
}

TEST_CASE("samples spread over the cores") {
    Trial trial(counting_program(3), 17, plus_three);
    const WorkloadMeasurements measured = trial.run({.cores = 4});
    CHECK(trial.right == 17);
    CHECK(measured.cycles_per_inference < 0.35 * static_cast<double>(measured.first.cycles()));
}

TEST_CASE("cores share one inference across a barrier") {
    Trial trial(split_program(), 5, plus_three);
    const std::vector<LayerRecord> layers = trial.run({.cores = 4}).first.layers;
    CHECK(trial.right == 5);
    REQUIRE(layers.size() == 4);
    CHECK(layers[0].core != layers[1].core);
    CHECK(layers[1].start < layers[0].end);
    CHECK(layers[2].start >= std::max(layers[0].end, layers[1].end));
}

TEST_CASE("cores run different networks") {
    Trial counting(counting_program(3), 6, plus_three);
    Trial negating(negating_program(), 2, two_minus);
    counting.workload.cores = {2, 0};
    negating.workload.cores = {1};
    const Measurements measured = simulate({.cores = 3}, std::vector{counting.workload, negating.workload});
    CHECK(counting.right == 6);
    CHECK(negating.right == 2);
    CHECK(measured.workloads[1].first.layers[0].core == 1);
    // Interrupts are taken during the other network's long host operators.
    CHECK(measured.workloads[0].worst_latency_cycles < 2 * measured.workloads[0].first.cycles());
}

TEST_CASE("copies over a link overlap with computation") {
    Trial trial(counting_program(3), 11, plus_three);
    const WorkloadMeasurements measured = trial.run(with_link());
    CHECK(trial.right == 11);
    REQUIRE(measured.first.copies.size() == 2);
    CHECK(measured.first.copies[0].end - measured.first.copies[0].start >= 4096);
    CHECK(measured.first.copies[0].end <= measured.first.layers[0].start);
    CHECK(measured.cycles_per_inference < 0.75 * static_cast<double>(measured.first.cycles()));
}

TEST_CASE("host operators fetch their data over a link") {
    Trial trial(negating_program(), 3, two_minus);
    trial.run(with_link());
    CHECK(trial.right == 3);
}

TEST_CASE("frames are released at their rate, and late ones are counted") {
    const auto run_every = [](std::uint64_t cycles) {
        return from_message<std::array<double, 3>>(run_in_child([=] {
            Trial trial(counting_program(3), 5, plus_three);
            trial.workload.period = cycles * bus::nanosecond;
            const Measurements all = simulate({}, {&trial.workload, 1});
            return to_message(std::array{static_cast<double>(all.workloads[0].missed_deadlines),
                                         all.workloads[0].mean_latency_cycles,
                                         static_cast<double>(all.counted.cycles)});
        }));
    };
    const auto [relaxed_misses, relaxed_latency, relaxed_cycles] = run_every(1'000'000);
    CHECK(relaxed_misses == 0);
    CHECK(relaxed_cycles == Approx(3'000'000 + 2 * relaxed_latency).epsilon(0.01));
    const auto [hurried_misses, hurried_latency, hurried_cycles] = run_every(5000);
    CHECK(hurried_misses == 4);
    CHECK(hurried_latency > 1.5 * relaxed_latency);
}

TEST_CASE("the first inference's cycles depend on neither the mode nor the number of samples") {
    const auto cycles = [](Mode mode, std::uint64_t samples) {
        return run_in_child([=] {
            return std::to_string(
                Trial(counting_program(3), samples, plus_three).run({.cores = 2, .mode = mode}).first.cycles());
        });
    };
    CHECK(cycles(Mode::full, 1) == cycles(Mode::timing, 4));
}

TEST_CASE("workloads that do not suit the platform are refused") {
    const auto check = [](const loadable::Program& program, const SocSpec& spec, std::vector<std::uint32_t> cores) {
        const loadable::Loadable loadable = written(program);
        const NetworkJob workload{&loadable, std::move(cores)};
        check_workloads(spec, {&workload, 1});
    };
    loadable::Program program = counting_program(1);
    CHECK_THROWS_WITH(check(program, {.config = arch::nv_small_256}, {}),
                      Contains("net.nvdla: error: it was compiled for nv_small") && Contains("atomic_c is 32, not 8"));
    CHECK_THROWS_WITH(check(program, {}, {1}), Contains("core 1"));
    CHECK_THROWS_WITH(check(program, {.cores = 2}, {1, 1}), Contains("given out twice"));
    CHECK_THROWS_WITH(check(split_program(), {}, {}), Contains("compiled for 2 cores"));
    program.regions[2].size = 4 << 20;
    CHECK_THROWS_WITH(check(program, {.dram = {.size = 4 << 20}}, {}), Contains("too large for the memory"));
    program.regions[2].at.ram = arch::Ram::sram;
    CHECK_THROWS_WITH(check(program, {}, {}), Contains("platform.sram.size"));
}

TEST_CASE("data of the wrong size is refused") {
    Trial trial(counting_program(1), 1, plus_three);
    trial.workload.inputs = [](std::uint64_t) { return SampleData{{}, {Bytes(5)}}; };
    CHECK_THROWS_WITH(trial.run({}), Contains("input 'x' takes 4096 bytes, and its raw file has 5"));
}

}  // namespace
}  // namespace dlavp::platform
