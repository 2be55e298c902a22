#include <cmath>
#include <utility>

#include "project.h"

namespace dlavp::platform {
namespace {

TEST_CASE("our schedules are no slower than NVIDIA's, and 1.15 times as fast in the mean", "[slow]") {
    struct Twin {
        std::string model;
        std::string preset;
        std::vector<std::string> loadables;
    };
    const std::vector<Twin> twins{
        {"lenet-nv_small", "nv_small", {"lenet", "lenet_image"}},
        {"lenet-nv_small", "nv_large", {"lenet", "lenet_image"}},
        {"lenet-nv_small", "nv_full", {"lenet_int8"}},
        {"resnet8-nv_small", "nv_small", {"resnet8", "resnet8_image"}},
        {"resnet8-nv_small", "nv_large", {"resnet8", "resnet8_image"}},
        {"resnet8-nv_small", "nv_full", {"resnet8_int8"}},
        {"branch-nv_small", "nv_small", {"branch"}},
        {"branch-nv_small", "nv_large", {"branch"}},
        {"tiled-nv_small", "nv_small", {"tiled"}},
        {"tiled-nv_small", "nv_large", {"tiled"}},
        {"deconv_int8-nv_full", "nv_full", {"deconv_int8"}},
    };
    const std::string folder = testing::reference_data("loadables/compiled");
    const Project project;
    double log_gain = 0;
    for (const Twin& twin : twins) {
        const auto cycles = [&](const std::string& workload) {
            project.write("twin.yaml", fmt::format("platform: {{nvdla: {{config: {}}}, dram: {{model: fixed}}}}\n"
                                                   "workload: {{{}}}\nmode: timing\n",
                                                   twin.preset, workload));
            return project.json("dlavp run twin.yaml")["cycles"]["total"].get<double>();
        };
        double theirs = INFINITY;
        for (const std::string& name : twin.loadables) {
            theirs = std::min(theirs, cycles(fmt::format("loadable: '{}/{}-{}/net.nvdla'", folder, name, twin.preset)));
        }
        const double ours = cycles(fmt::format("model: '{}/{}/net.onnx'", folder, twin.model));
        CAPTURE(twin.model, twin.preset);
        CHECK(ours <= theirs);
        log_gain += std::log(theirs / ours);
    }
    CHECK(std::exp(log_gain / twins.size()) > 1.15);
}

TEST_CASE("a network gives the same bytes under every search setting", "[slow]") {
    const Project project;
    const auto outputs = [&](const std::string& settings) {
        return project.json("dlavp run full.yaml --set workload.limit=1 --set platform.nvdla.config=nv_full " +
                            settings)["hashes"]["outputs"];
    };
    const Json greedy = outputs("");
    REQUIRE_FALSE(greedy.is_null());
    CHECK(outputs("--set compile.search=default --set platform.nvdla.cores=3") == greedy);
    CHECK(outputs("--set compile.search=thorough --set compile.budget=200 --set compile.objective=dram_bytes "
                  "--set 'platform.sram.size=12 KiB'") == greedy);
}

TEST_CASE("more SRAM and more search never give more cycles", "[slow]") {
    const Project project;
    const std::string memory = GENERATE("fixed", "lpddr4-3200");
    const auto cycles = [&](int kibibytes, const std::string& search) {
        return project
            .json(
                fmt::format("dlavp run timing.yaml --set platform.nvdla.config=nv_large --set compile.search={} --set "
                            "platform.dram.latency=null --set platform.dram.model={} --set platform.sram.size={}KiB",
                            search, memory, kibibytes))["cycles"]["total"]
            .get<std::uint64_t>();
    };
    std::uint64_t greedy_before = UINT64_MAX;
    std::uint64_t searched_before = UINT64_MAX;
    for (const int kibibytes : {0, 8, 16, 32, 64, 8192}) {
        CAPTURE(memory, kibibytes);
        const std::uint64_t greedy = cycles(kibibytes, "off");
        const std::uint64_t searched = cycles(kibibytes, "default");
        CHECK(searched <= greedy);
        CHECK(greedy <= std::exchange(greedy_before, greedy));
        CHECK(searched <= std::exchange(searched_before, searched));
    }
}

TEST_CASE("a second core stays idle where it would only keep the host busy", "[slow]") {
    const Project project;
    const Json result = project.json(
        fmt::format("dlavp run timing.yaml --set 'workload.model={}/model.onnx' --set platform.nvdla.config=nv_large "
                    "--set platform.nvdla.cores=2",
                    testing::reference_data("models/mnist_cnn")));
    REQUIRE_FALSE(result["layers"].empty());
    for (const Json& layer : result["layers"]) CHECK(layer["core"] == 0);
}

TEST_CASE("trial runs choose the same schedule whatever the jobs, the mode and the calibration", "[slow]") {
    const Project project;
    const std::string keys = " --set platform.nvdla.config=nv_large --set platform.sram.size=64KiB";
    const Json compiled = project.json("dlavp compile full.yaml -o net.nvdla --jobs 1" + keys);
    const Json run = project.json("dlavp run full.yaml --jobs 3" + keys);
    CHECK(run["hashes"]["loadable"] == compiled["hashes"]["loadable"]);
    CHECK(project.json("dlavp run timing.yaml" + keys)["compile"] == run["compile"]);
}

TEST_CASE("calibration moves no cycle") {
    const Project project;
    // The Softmax is cut off, since a host operator's time does follow its values.
    const std::string keys = fmt::format(
        " --set 'workload.outputs=[/classify/Gemm_output_0]' --set platform.dram.latency=null --set "
        "platform.dram.model={}",
        GENERATE("fixed", "lpddr4-3200"));
    CHECK(project.json("dlavp run full.yaml --set workload.limit=1" + keys)["cycles"] ==
          project.json("dlavp run timing.yaml" + keys)["cycles"]);
}

TEST_CASE("a schedule that uses RUBIK can be printed", "[slow]") {
    const std::string model = testing::reference_data("loadables/compiled/deconv_int8-nv_full") + "/net.onnx";
    const std::string command = "dlavp compile '" + model + "' --config nv_full -o net.nvdla --stages stages";
    CHECK_THAT(Project().expect(0, command + " && cat stages/*-schedule.txt"), Catch::Contains(" rubik @"));
}

TEST_CASE("inspect draws when each layer runs, and what lies in SRAM") {
    const Project project;
    const std::string text = project.expect(0,
                                            "dlavp compile timing.yaml --set platform.nvdla.config=nv_large "
                                            "--set 'platform.sram.size=64 KiB' --set compile.objective=dram_bytes "
                                            "-o net.nvdla && dlavp inspect net.nvdla");
    const std::size_t first_row = text.find("core 0 A", text.find("Schedule: "));
    REQUIRE(first_row != std::string::npos);
    CHECK(text.find("core 0 .", first_row) != std::string::npos);
    const std::size_t sram = text.find("SRAM scratch memory", first_row);
    REQUIRE(sram != std::string::npos);
    CHECK(text.find("AA", sram) != std::string::npos);
}

}  // namespace
}  // namespace dlavp::platform
