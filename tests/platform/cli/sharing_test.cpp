#include "dlavp/tests/platform/cli/project.h"

namespace dlavp::platform {
namespace {

using Catch::Contains;

/// Both workloads run the demo network. Its small CBUF makes tiles, which reuse what the one before has kept.
class SharedCore : public Project {
public:
    SharedCore() {
        write(
            "shared.yaml",
            "platform: {dram: {model: fixed}, nvdla: {config: nv_small_256_full, cbuf_banks: 4, cbuf_bank_depth: 64}}\n"
            "compile: {search: off}\nworkloads:\n"
            "- {name: slow, model: net.onnx, inputs: pictures.npy, calibration: pictures.npy, calibration_limit: 2,\n"
            "   reference: false}\n"
            "- {name: urgent, model: net.onnx, inputs: pictures.npy, calibration: pictures.npy, calibration_limit: 2,\n"
            "   reference: false, rate: 5100 Hz, priority: 1}\n");
    }

    Json run(const std::string& more = "") const { return json("dlavp run shared.yaml " + more); }
};

double longest_layer_ms(const Json& workload) {
    double cycles = 0;
    for (const Json& layer : workload["layers"]) cycles = std::max(cycles, layer["active"].get<double>());
    return cycles / 1e6;
}

TEST_CASE_METHOD(SharedCore, "a higher priority takes a shared core between layers, and no output changes", "[slow]") {
    const Json apart = run("--set platform.nvdla.cores=2");
    const Json shared = run();
    for (const std::size_t i : {0, 1})
        CHECK(shared["workloads"][i]["hashes"]["outputs"] == apart["workloads"][i]["hashes"]["outputs"]);
    CHECK(shared["warnings"].empty());

    const double alone = number_at(shared, "workloads.1.frames.latency_ms");
    const Json outranked = run("--set workloads.0.priority=2");
    CHECK(number_at(shared, "workloads.1.frames.mean_latency_ms") <
          number_at(outranked, "workloads.1.frames.mean_latency_ms"));
    CHECK(number_at(shared, "workloads.1.contention.delayed_by_ms.0") < 2 * longest_layer_ms(shared["workloads"][0]));
    CHECK(number_at(shared, "workloads.1.contention.preemptions") == 0);
    CHECK(number_at(shared, "workloads.0.contention.preemptions") > 0.2);
    CHECK(number_at(shared, "workloads.0.frames.mean_latency_ms") ==
          Approx(alone + number_at(shared, "workloads.0.contention.delayed_by_ms.1")).epsilon(0.05));
    CHECK(number_at(apart, "workloads.0.contention.preemptions") == 0);
    CHECK_THAT(text("dlavp-out/report.html"), Contains("Who delayed whom") && Contains("by urgent"));
}

TEST_CASE_METHOD(SharedCore, "among equal priorities the earlier deadline goes first", "[slow]") {
    const std::string keys =
        "--set mode=timing --set workloads.1.priority=0 --set workloads.0.rate=100Hz --set workloads.1.rate=100Hz ";
    for (const int first : {0, 1}) {
        const Json result = run(keys + fmt::format("--set workloads.{}.deadline=5ms", first));
        const auto worst = [&](int i) { return number_at(result["workloads"][i], "frames.worst_latency_ms"); };
        CHECK(worst(1 - first) > worst(first) + 0.8e-6 * number_at(result, "cycles.accelerator"));
    }
    const Json late = run(keys + "--set workloads.0.deadline=1us");
    CHECK(number_at(late, "workloads.0.frames.missed_deadlines") == 11);
    CHECK(number_at(late, "workloads.0.frames.per_second") == 100);
    CHECK(number_at(late, "workloads.1.frames.missed_deadlines") == 0);
}

TEST_CASE_METHOD(SharedCore, "a follower runs once after each frame of its leader") {
    const Json result = run(
        "--set mode=timing --set workloads.0.rate=100Hz --set workloads.1.rate=null --set workloads.1.follows=slow");
    const Json& frames = result["workloads"][1]["frames"];
    CHECK(frames["per_second"] == 100);
    CHECK(frames["deadline_ms"] == 10);
    CHECK(number_at(frames, "worst_chain_ms") == Approx(2 * number_at(frames, "worst_latency_ms")).epsilon(0.05));
}

TEST_CASE_METHOD(SharedCore, "SRAM that is promised twice is swapped, at a cost and with the same outputs", "[slow]") {
    const std::string sram =
        "--set platform.sram.size=64KiB --set platform.dram.latency=200 --set compile.search=default "
        "--set compile.budget=1 --set compile.objective=dram_bytes ";
    const Json divided = run(sram);
    const Json swapped = run(sram + "--set workloads.0.sram=64KiB --set workloads.1.sram=64KiB");
    CHECK(number_at(divided, "workloads.0.contention.swap_ms") == 0);
    CHECK(number_at(swapped, "workloads.0.contention.swap_ms") > 0);
    CHECK(number_at(swapped, "workloads.1.contention.switch_bytes") > 16 * 1024);
    for (const std::size_t i : {0, 1})
        CHECK(swapped["workloads"][i]["hashes"]["outputs"] == divided["workloads"][i]["hashes"]["outputs"]);
}

TEST_CASE_METHOD(SharedCore, "impossible ways to share are refused with the reason") {
    const auto refusal = [&](const std::string& key) { return expect(2, "dlavp run shared.yaml --set " + key); };
    CHECK_THAT(refusal("workloads.1.follows=slow"), Contains("either 'rate' or 'follows'"));
    CHECK_THAT(refusal("workloads.0.follows=urgent"), Contains("stands before it"));
    CHECK_THAT(refusal("workloads.1.rate=null --set workloads.1.follows=slwo"), Contains("(slow)"));
    CHECK_THAT(refusal("workloads.0.cores=[1]"), Contains("platform.nvdla.cores is 1"));
    CHECK_THAT(refusal("workloads.0.cores=[0,0]"), Contains("each core once"));
    CHECK_THAT(refusal("workloads.0.deadline=0ms"), Contains("1 us"));
    CHECK_THAT(refusal("workloads.0.sram=1MiB"), Contains("platform.sram.size"));
}

}  // namespace
}  // namespace dlavp::platform
