#include "project.h"

namespace dlavp::platform {
namespace {

TEST_CASE("an exported run passes replay, and a changed weight is located", "[slow]") {
    const Project project;
    project.expect(0, "dlavp run full.yaml --set cosimulation.export=all --out out");
    const Json replayed = parse_json(project.expect(0, "dlavp replay out/trace/trace.cfg --config nv_small --json"));
    CHECK(replayed["passed"] == true);
    CHECK(replayed["crcs"].size() == parse_json(project.text("out/result.json"))["layers"].size());

    const std::string failure = project.expect(
        1, "sed -i -E 's/payload:0x../payload:0x55/' out/trace/input0.dat; dlavp replay out/trace/trace.cfg");
    CHECK_THAT(failure, Catch::Contains("the first difference is (c, y, x) = ("));
}

TEST_CASE("co-simulation settings that cannot work are refused", "[slow]") {
    const Project project;
    const auto [settings, message] = GENERATE(table<std::string, std::string>(
        {{"cosimulation.lockstep=true", "name it in platform.nvdla.rtl"},
         {"cosimulation.export=nowhere", "no hardware layer has the name or the node 'nowhere'"},
         {"platform.nvdla.rtl=net.onnx", "cannot load this RTL plug-in"}}));
    CHECK_THAT(project.expect(2, "dlavp run full.yaml --set " + settings), Catch::Contains(message));
}

#ifdef POOL_ENGINE

std::size_t layers_on_rtl(const Json& result) {
    const Json& layers = result["layers"];
    return std::count_if(layers.begin(), layers.end(), [](const Json& layer) { return layer.contains("rtl_cycles"); });
}

TEST_CASE("the demo network runs in lockstep with the example engine", "[slow]") {
    const Project project;
    const Json result = project.json(fmt::format("dlavp run {} --set platform.nvdla.rtl={} --set workload.limit=6",
                                                 testing::source_path("scenarios/cosim.yaml"), POOL_ENGINE) +
                                     " --set expect=null --set workload.calibration_limit=8");
    CHECK(layers_on_rtl(result) > 0);
}

TEST_CASE("lockstep locates a fault in the RTL, which otherwise changes the outputs", "[slow]") {
    const Project project;
    const std::string run = "dlavp run full.yaml --set workload.limit=2";
    const std::string faulty = run + " --set platform.nvdla.rtl=" FAULTY_ENGINE;
    const std::string message = project.expect(3, faulty + " --set cosimulation.lockstep=true");
    CHECK_THAT(message, Catch::Contains("differ in layer ") && Catch::Contains("(c, y, x) = (") &&
                            Catch::Contains(" at 0x8") && Catch::Contains("Cycles: model "));

    const Json outputs = project.json(run)["hashes"]["outputs"];
    CHECK(project.json(run + " --set platform.nvdla.rtl=" POOL_ENGINE)["hashes"]["outputs"] == outputs);
    CHECK(project.json(faulty)["hashes"]["outputs"] != outputs);
}

TEST_CASE("only the chosen layer runs on RTL, and leaves a waveform", "[slow]") {
    const Project project;
    const std::string run = "dlavp run full.yaml --set workload.limit=1 --set platform.nvdla.rtl=" POOL_ENGINE;
    const Json all = project.json(run);
    REQUIRE(layers_on_rtl(all) > 1);
    const Json& layers = all["layers"];
    const std::string name = std::find_if(layers.begin(), layers.end(), [](const Json& layer) {
                                 return layer.contains("rtl_cycles");
                             })->at("name");
    const Json one = project.json(fmt::format(
        R"({0} --out one --set 'cosimulation.layers="{1}"' --set 'cosimulation.waveforms="{1}"')", run, name));
    for (const Json& layer : one["layers"]) CHECK(layer.contains("rtl_cycles") == (layer["name"] == name));
    CHECK(layers_on_rtl(one) < layers_on_rtl(all));
    CHECK(project.expect(0, "find one/waveforms -name '*.fst' -size +1k | wc -l") ==
          fmt::format("{}\n", layers_on_rtl(one)));
}

TEST_CASE("the example engine gives the reference bytes on the platform's memory ports", "[slow]") {
    const std::string folder = testing::reference_data("rtl/layers/nv_small");
    const std::string passes = Project().expect(
        0, "for case in '" + folder +
               "'/{pdp_[78]*,pdpsplit_56*,multi_lenet*}/*.cfg; do dlavp replay \"$case\" --json --rtl " POOL_ENGINE
               " | grep -c 'true.*rtl_cycles' || exit; done");
    CHECK(passes.size() > 4);
}

TEST_CASE("a design in the place of the whole core gives the model's bytes in its own time", "[slow]") {
    const Project project;
    project.write("pool.yaml", fmt::format("workload: {{model: '{0}/model.onnx', inputs: '{0}/input.npy', limit: 1}}\n",
                                           testing::reference_data("cases/wide_pool")));
    const Json model = project.json("dlavp run pool.yaml");
    const Json design = project.json("dlavp run pool.yaml --set platform.nvdla.rtl=" WHOLE_ENGINE);
    CHECK(design["hashes"]["outputs"] == model["hashes"]["outputs"]);
    CHECK(layers_on_rtl(design) == model["layers"].size());
    CHECK(design["cycles"]["total"] != model["cycles"]["total"]);
}

#else

TEST_CASE("layers run on RTL plug-ins", "[slow]") { testing::skip("these tests need Verilator when CMake is run"); }

#endif

}  // namespace
}  // namespace dlavp::platform
