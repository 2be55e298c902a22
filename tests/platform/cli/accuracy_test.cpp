#include "dlavp/platform/studies/compare.h"
#include "project.h"

namespace dlavp::platform {

TEST_CASE("compare accounts for every layer, and points at the one that loses accuracy") {
    const Project project;
    const std::string command = "dlavp compare full.yaml --samples 1 --min-cosine 0.999";
    const Json sound = project.json(command);
    REQUIRE(sound.at("layers").size() > 3);
    CHECK(sound["layers"][0]["input"] == true);
    CHECK(!sound["layers"][1]["nodes"].empty());
    const Json& last = sound["layers"].back();
    CHECK(number_at(last, "accumulated.error") > number_at(last, "isolated.error"));
    for (const Json& layer : sound["layers"]) {
        CHECK(layer["output_error"] <= sound["layers"][sound["most_harmful"].get<std::size_t>()]["output_error"]);
    }

    const std::vector<float> white(28 * 28, 1);
    project.write("white.npy", npy_header({1, 1, 28, 28}) +
                                   std::string(reinterpret_cast<const char*>(white.data()), 4 * white.size()));
    const std::string report = project.expect(1, command + " --set workload.calibration=white.npy");
    CHECK_THAT(report, Catch::Contains("are constant") && Catch::Contains("Most accuracy is lost in layer") &&
                           Catch::Contains("mostly from clipping") && Catch::Contains("in isolation, below 0.999"));
    CHECK_THAT(report, Catch::Contains("The outputs suffer most from layer"));
    CHECK_THAT(project.expect(2, "dlavp compare timing.yaml"), Catch::Contains("no inputs"));
}

TEST_CASE("compare tells a fault before quantisation from the errors of rounding") {
    auto comparison = from_json<LayerComparison>(Project().json("dlavp compare full.yaml --samples 1"), "");
    OutputAccuracy& output = comparison.outputs.at(0);
    CHECK(output.against_network.error == Approx(output.error).epsilon(0.01));

    const auto blames_compiler = [&](double error, double against_network) {
        output.cosine = std::sqrt(1 - error * error);
        output.error = error;
        output.against_network.error = against_network;
        const bool blames =
            comparison_text(comparison, 1).find("the fault lies before quantisation") != std::string::npos;
        CHECK(comparison_failures(comparison, 0.995).size() == (blames ? 1 : 0));
        CHECK(comparison_failures(comparison, 0.5).empty());
        return blames;
    };
    CHECK(blames_compiler(0.3, 0.01));
    CHECK_THAT(comparison_failures(comparison, 0.995).at(0), Catch::EndsWith("from a fault before quantisation"));
    CHECK_FALSE(blames_compiler(0.3, 0.25));
    CHECK_FALSE(blames_compiler(0.04, 0.001));
}

TEST_CASE("the layers' effects on the outputs add up to the outputs' error") {
    const Project project;
    project.write("product.yaml",
                  "workload:\n  kernel: |\n    size i = 32, j = 32, k = 32\n    constant A\n"
                  "    y[i,k] = x[i,j] * A[j,k]\n");
    const Json comparison = project.json("dlavp compare product.yaml");
    const Json& layers = comparison.at("layers");
    REQUIRE(layers.size() == 2);
    CHECK(number_at(layers[1], "output_error") == Approx(number_at(layers[1], "isolated.error")).epsilon(0.01));
    CHECK(std::hypot(number_at(layers[0], "output_error"), number_at(layers[1], "output_error")) ==
          Approx(number_at(comparison["outputs"][0], "error")).epsilon(0.1));
}

TEST_CASE("trained models score within half a point of onnxruntime's int8", "[slow]") {
    const Project project;
    const std::pair<std::string, std::string> models[] = {
        {"mnist_cnn",
         "calibration: {0}/mnist/train-images-idx3-ubyte.gz, inputs: {0}/mnist/t10k-images-idx3-ubyte.gz, "
         "labels: {0}/mnist/t10k-labels-idx1-ubyte.gz, preprocess: {{scale: 0.00392157}}"},
        {"resnet8_cifar10",
         "calibration: {0}/cifar10/train_images.npy, inputs: {0}/cifar10/test_images.npy, "
         "labels: {0}/cifar10/test_labels.npy"}};
    const std::string folder = testing::reference_data("models");
    const CsvTable index(folder + "/index.csv");
    for (const auto& model : models) {
        project.write(
            "net.yaml",
            fmt::format("mode: functional\ncompile: {{search: off}}\nworkload: {{model: {}/{}/model.onnx, {}}}\n",
                        folder, model.first,
                        fmt::format(fmt::runtime(model.second), testing::reference_data("datasets"))));
        const Json result = project.json("dlavp run net.yaml");
        const auto row =
            std::ranges::find(index.rows(), model.first, [&](const CsvRow& one) { return index.cell(one, "name"); });
        REQUIRE(row != index.rows().end());
        CHECK(100 * number_at(result, "accuracy.top1") >= std::stod(index.cell(*row, "ort_int8_top1")) - 0.5);
        CHECK(number_at(result, "accuracy.cosine") >= std::stod(index.cell(*row, "ort_int8_cosine")) - 0.002);
    }
}

}  // namespace dlavp::platform
