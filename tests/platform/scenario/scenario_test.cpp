#include "dlavp/platform/scenario/scenario.h"

#include <catch2/catch.hpp>

#include "dlavp/support/error.h"
#include "dlavp/tests/harness/temporary_folder.h"

namespace dlavp::platform {
namespace {

const std::string some_workload = "workload: {model: net.onnx}\n";

Scenario scenario_of(const std::string& text, const std::vector<std::string>& assignments = {}) {
    const testing::TemporaryFolder folder;
    return read_scenario(load_settings(folder.write("s.yaml", text), assignments));
}

std::string scenario_error(const std::string& text) {
    try {
        scenario_of(text);
    } catch (const InputError& error) {
        return error.what();
    }
    return "no error";
}

TEST_CASE("a scenario's defaults are one nv_small with LPDDR4") {
    const Scenario scenario = scenario_of(some_workload);
    CHECK(scenario.soc.config == arch::nv_small);
    CHECK(scenario.soc.dram.dram.value().data_rate == 3200);
    CHECK(scenario.workloads.at(0).cores == std::vector<std::uint32_t>{0});
}

TEST_CASE("units, overrides and presets apply in any order") {
    const Scenario scenario = scenario_of(
        some_workload +
            "platform:\n  nvdla: {atomic_k: 16, config: nv_large, clock: 1.25 GHz}\n  sram: {size: 512KiB}\n",
        {"platform.dram.latency=7"});
    CHECK(scenario.soc.config.atomic_c == 64);
    CHECK(scenario.soc.config.atomic_k == 16);
    CHECK(scenario.soc.config.memory_atom == 16);
    CHECK(scenario.soc.clock.period == 800);
    CHECK(scenario.soc.sram.size == 524288);
    CHECK(!scenario.soc.dram.dram);
    CHECK(scenario.soc.dram.latency == 7);
}

TEST_CASE("extends lays keys over a base, whose paths stay its own") {
    const testing::TemporaryFolder folder;
    folder.write("base/a.yaml", "workload: {model: net.onnx, limit: 3, labels: l.npy}\nmode: timing\n");
    const Scenario scenario = read_scenario(
        load_settings(folder.write("b.yaml", "extends: base/a.yaml\nworkload: {limit: 5, labels: null}\n")));
    CHECK(scenario.workloads.at(0).model == folder.path("base/net.onnx"));
    CHECK(scenario.workloads.at(0).limit == 5);
    CHECK(scenario.workloads.at(0).labels.empty());
    CHECK(scenario.soc.mode == Mode::timing);
    CHECK_THROWS_WITH(load_settings(folder.write("c.yaml", "extends: c.yaml\n")), Catch::Contains("circle"));
}

TEST_CASE("workloads share out the cores") {
    const Scenario scenario = scenario_of(
        "platform: {nvdla: {cores: 6}}\nworkloads:\n- {model: a}\n- {model: b, cores: [0]}\n- {model: c, cores: 2}\n");
    CHECK(scenario.workloads.at(0).cores == std::vector<std::uint32_t>{3, 4, 5});
    CHECK(scenario.workloads.at(1).cores == std::vector<std::uint32_t>{0});
    CHECK(scenario.workloads.at(2).cores == std::vector<std::uint32_t>{1, 2});
}

TEST_CASE("a scenario saved by Windows reads like a clean one") {
    const std::string text = "workload:\r\n  model: net.onnx\r\n  limit: 7\r\n";
    std::string utf16 = "\xff\xfe";
    for (const char letter : text) utf16 += {letter, '\0'};
    for (const std::string& saved : {text, "\xef\xbb\xbf" + text, utf16})
        CHECK(scenario_of(saved).workloads.at(0).limit == 7);
}

TEST_CASE("a faulty scenario is refused with the place, the cause and the way out") {
    const std::vector<std::vector<std::string>> cases{
        {"platform:\n  dram:\n    chanels: 2\n", "s.yaml:4:5", "unknown key 'chanels' in 'platform.dram'",
         "did you mean 'channels'?"},
        {"platform:\n  atomic_k: 16\n", "s.yaml:3:3", "it belongs in 'platform.nvdla'"},
        {"platform: {nvdla: nv_large}\n", "this is a section"},
        {"mode: full\nmode: timing\n", "s.yaml:3:1", "duplicate key 'mode'", "line 2"},
        {"platform.nvdla.cores: 2\nplatform: {nvdla: {cores: 3}}\n", "duplicate key"},
        {"platform: {nvdla: {atomic_c: 24}}\n", "power of two"},
        {"platform: {nvdla: {memory_atom: 32}}\n", "cannot be built", "must not exceed atomic_c"},
        {"platform: {nvdla: {config: nv_smal}}\n", "did you mean 'nv_small'?"},
        {"platform: {nvdla: {clock: 1000}}\n", "800 MHz"},
        {"platform: {sram: {size: 1 MiB}}\n", "platform.sram.size", "SRAM port"},
        {"compile: {precision: fp16}\n", "nv_full"},
        {"workloads: [{model: a}]\n", "both 'workload' and 'workloads'"},
        {"expect: {cycles.total: {max: many}}\n", "write a number"},
        {"expect: {cycles.total: {max:5}}\n", "a colon and a space"},
        {"expect: {cycles.total: {min: 200,000}}\n", "without commas"},
        {"sweep: {platform.nvdla.atomik_k: [8]}\n", "did you mean 'atomic_k'?"},
        {"a: &a [*a]\n", "s.yaml"},
        {"mode: " + std::string(5000, '[') + "\n", "s.yaml"},
    };
    for (const std::vector<std::string>& parts : cases) {
        const std::string message = scenario_error(some_workload + parts.front());
        for (std::size_t i = 1; i < parts.size(); ++i) CHECK_THAT(message, Catch::Contains(parts[i]));
    }
    CHECK_THAT(scenario_error("{mode: full},\n"), Catch::Contains("s.yaml:1:13") && Catch::Contains("stray text"));
    CHECK_THAT(scenario_error("mode: full\n"), Catch::Contains("nothing to run"));
}

TEST_CASE("aliases that expand without end are refused", "[slow]") {
    std::string text = "a0: &a0 [x, x, x, x, x, x, x, x]\n";
    for (int i = 1; i < 12; ++i)
        text += fmt::format("a{0}: &a{0} [*a{1}, *a{1}, *a{1}, *a{1}, *a{1}, *a{1}]\n", i, i - 1);
    CHECK_THAT(scenario_error(text), Catch::Contains("once aliases are expanded"));
}

}  // namespace
}  // namespace dlavp::platform
