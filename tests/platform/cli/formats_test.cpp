// Workloads that are no ONNX file of floats.

#include "dlavp/platform/data/array_file.h"
#include "project.h"

namespace dlavp::platform {
namespace {

std::string oracle_case(const std::string& name) {
    return testing::source_path("tests/compiler/frontend/oracles/cases/" + name);
}

}  // namespace

TEST_CASE_METHOD(Project, "a table of layers is timed, and counts its own multiply-adds") {
    write("t.csv", "Layer,M,N,K,\nfirst,16,24,32,\nsecond,5,7,9,\n");
    write("t.yaml", "workload: {layers: t.csv}\ncompile: {search: off}\n");
    const Json result = json("dlavp run t.yaml");
    CHECK(result["mode"] == "timing");
    CHECK(number_at(result, "macs.total") == 16 * 24 * 32 + 5 * 7 * 9);
    CHECK(number_at(result, "offload.host") == 0);
    CHECK_THAT(expect(2, "dlavp run t.yaml --set mode=full"), Catch::Contains("no values to compute"));
    CHECK_THAT(expect(2, "dlavp run t.yaml --set workload.model=net.onnx"), Catch::Contains("takes no 'model'"));
    CHECK_THAT(expect(2, "dlavp run t.yaml --set platform.nvdla.config=nv_full --set compile.precision=mixed"),
               Catch::Contains("choose int8 or fp16"));
}

TEST_CASE_METHOD(Project, "the firmware tells CACC where SDP writes a batch") {
    // Two samples of nine positions make a surface of an even number of atoms, where one alone would be odd.
    write("t.csv",
          "Layer,IFMAP Height,IFMAP Width,Filter Height,Filter Width,Channels,Num Filter,Strides,Batch Size,\n"
          "a,5,5,3,3,64,72,1,2,\n");
    write("t.yaml", "workload: {layers: t.csv}\nplatform: {nvdla: {config: nv_full}}\ncompile: {search: off}\n");
    CHECK(json("dlavp run t.yaml")["layers"].size() == 1);
    CHECK_THAT(expect(0, "dlavp compile t.yaml -o t.nvdla && dlavp inspect t.nvdla"),
               Catch::Contains("wrongly to CACC"));
}

TEST_CASE_METHOD(Project, "compiling for NVIDIA's driver blames an engine beyond the RTL, and no layer") {
    const std::string engine = GENERATE("depthwise_macs=64", "structured_sparsity=true", "int4_weights=true");
    CHECK_THAT(expect(2, "dlavp run timing.yaml --set compile.nvidia_driver=true --set platform.nvdla." + engine),
               Catch::Contains("no engine beyond the RTL"));
}

TEST_CASE_METHOD(Project, "init, run and compile take TFLite files, and a decoder without data for its past") {
    for (const char* model : {"int8.tflite", "gpt2_optimum.onnx"})
        std::filesystem::copy(oracle_case(model), path(model));
    expect(0, "dlavp init int8.tflite && dlavp run int8.yaml --set compile.search=off");
    CHECK_THAT(expect(0, "dlavp compile int8.tflite --set compile.search=off -o net.nvdla"),
               !Catch::Contains("warning"));
    expect(0, "dlavp init gpt2_optimum.onnx");
    CHECK_THAT(text("gpt2_optimum.yaml"), Catch::Contains("input_ids") && !Catch::Contains("past_key"));
}

TEST_CASE_METHOD(Project, "MLPerf Tiny's int8 files run on the accelerator, and give LiteRT's codes", "[slow]") {
    const std::string name = GENERATE("ad01_int8", "kws_ref_model", "pretrainedResnet_quant", "vww_96_int8");
    const std::string stem = testing::reference_data("models/tflite") + "/" + name;
    write("t.yaml",
          fmt::format("workload: {{model: {0}.tflite, inputs: {0}.input.npy}}\ncompile: {{search: off}}\n", stem));
    const Json result = json("dlavp run t.yaml -o out");
    CHECK(result["warnings"].empty());
    CHECK(result["fallbacks"].empty());
    const ArrayFile expected(stem + ".expected.npy");
    const ArrayFile outputs(path("out/output_0.npy"));
    REQUIRE(outputs.count() == expected.count());
    double distance = 0;
    for (std::size_t i = 0; i < expected.count(); ++i) {
        const Tensor ours = outputs.sample(i);
        const Tensor theirs = expected.sample(i);
        for (std::size_t k = 0; k < theirs.values.size(); ++k)
            distance += std::abs(ours.values.at(k) - theirs.values[k]) / static_cast<double>(theirs.values.size());
    }
    CHECK(distance / static_cast<double>(expected.count()) < 3);
}

TEST_CASE_METHOD(Project, "real values are quantised for a model that takes codes, and score as in LiteRT", "[slow]") {
    write("t.yaml",
          fmt::format("workload: {{model: {0}/tflite/kws_ref_model.tflite, inputs: {1}/test_features.npy, "
                      "labels: {1}/test_labels.npy, reference: false}}\ncompile: {{search: off}}\nmode: functional\n",
                      testing::reference_data("models"), testing::reference_data("datasets/speech_commands")));
    const Json guessed = json("dlavp run t.yaml");
    CHECK(number_at(guessed, "accuracy.top1") == Approx(0.918).margin(0.005));
    CHECK_THAT(guessed["warnings"].at(0).get<std::string>(), Catch::Contains("taken as real values"));

    const std::string few = "dlavp run t.yaml --set workload.limit=2 --set workload.real_inputs=";
    const Json stated = json(few + "true");
    CHECK(stated["warnings"].empty());
    CHECK(stated["hashes"]["outputs"] != json(few + "false")["hashes"]["outputs"]);
}

}  // namespace dlavp::platform
