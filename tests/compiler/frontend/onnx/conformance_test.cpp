#include <algorithm>
#include <catch2/catch.hpp>
#include <cmath>
#include <filesystem>
#include <set>

#include "dlavp/compiler/frontend/onnx/import.h"
#include "dlavp/compiler/reference/reference.h"
#include "dlavp/platform/data/array_file.h"
#include "dlavp/support/error.h"
#include "dlavp/tests/harness/reference_data.h"

namespace dlavp::compiler {
namespace {

namespace fs = std::filesystem;

std::set<fs::path> model_folders(const std::string& root) {
    std::set<fs::path> folders;
    for (const auto& entry : fs::directory_iterator(root)) {
        if (fs::exists(entry.path() / "model.onnx")) folders.insert(entry.path());
    }
    return folders;
}

/// The tolerances are those of ONNX's own runner.
bool agree(float actual, float expected) {
    if (std::isnan(expected)) return std::isnan(actual);
    return actual == expected || std::abs(actual - expected) <= 1e-6 + 1e-3 * std::abs(expected);
}

/// Shapes are static here, so an input that decides one becomes a constant. All others stay inputs.
std::vector<Tensor> run_node_test(const OnnxModel& model, const fs::path& data) {
    std::map<std::string, Tensor> given;
    for (const ModelInput& input : model.inputs()) {
        Tensor tensor = read_onnx_tensor(data / fmt::format("input_{}.pb", given.size()));
        given[input.name] = std::move(tensor);
    }
    ImportOptions options;
    for (const auto& entry : given) {
        if (element_count(entry.second.shape) > 0) options.input_shapes[entry.first] = entry.second.shape;
        if (element_count(entry.second.shape) == 0) options.fixed_inputs.insert(entry);
    }
    for (;;) {
        try {
            const Graph graph = model.to_graph(options);
            std::vector<Tensor> inputs;
            inputs.reserve(graph.inputs.size());
            for (const Port& port : graph.inputs) inputs.push_back(given.at(port.name));
            return run_reference(graph, inputs);
        } catch (const InputError& error) {
            const std::string message = error.what();
            if (message.find("must be known at compile time") == std::string::npos) throw;
            const auto is_free = [&](const auto& entry) { return !options.fixed_inputs.contains(entry.first); };
            auto culprit = std::ranges::find_if(given, [&](const auto& entry) {
                return message.find("input '" + entry.first + "'") != std::string::npos;
            });
            if (culprit == given.end()) culprit = std::ranges::find_if(given, is_free);
            options.fixed_inputs.insert(*culprit);
        }
    }
}

/// Tests of what has no place in a float network of static shape: strings, sequences, optionals and random masks.
bool must_be_refused(const std::string& name) {
    const std::set<std::string> names{"test_identity_opt",
                                      "test_identity_sequence",
                                      "test_if_opt",
                                      "test_if_seq",
                                      "test_training_dropout",
                                      "test_training_dropout_default",
                                      "test_training_dropout_default_mask",
                                      "test_training_dropout_mask"};
    return names.contains(name) || name.find("STRING") != std::string::npos;
}

std::string node_test_problem(const OnnxModel& model, const fs::path& folder) {
    std::vector<Tensor> outputs;
    try {
        outputs = run_node_test(model, folder / "test_data_set_0");
    } catch (const InputError& error) {
        return must_be_refused(folder.filename()) ? "" : error.what();
    }
    if (must_be_refused(folder.filename())) return "it was not refused";
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        Tensor expected = read_onnx_tensor(folder / "test_data_set_0" / fmt::format("output_{}.pb", k));
        if (model.operator_names() == std::vector<std::string>{"NonMaxSuppression"}) {
            expected.shape[0] = std::max(expected.shape[0], outputs[k].shape[0]);
            expected.values.resize(element_count(expected.shape), -1);
        }
        if (outputs[k].shape != expected.shape) return fmt::format("output {} has another shape", k);
        if (!std::ranges::equal(outputs[k].values, expected.values, agree)) return fmt::format("output {} differs", k);
    }
    return "";
}

double relative_error(const Tensor& actual, const Tensor& expected) {
    REQUIRE(actual.values.size() == expected.values.size());
    double error = 0;
    double energy = 0;
    for (std::size_t i = 0; i < actual.values.size(); ++i) {
        error += std::pow(actual.values[i] - expected.values[i], 2);
        energy += std::pow(expected.values[i], 2);
    }
    return std::sqrt(error / energy);
}

void check_first_sample(const fs::path& folder, const std::string& file, double tolerance) {
    INFO(folder / file);
    const OnnxModel model(folder / file);
    Tensor input = platform::ArrayFile(folder / "input.npy").sample(0);
    input.shape.insert(input.shape.begin(), 1);
    const Graph graph = model.to_graph({.input_shapes = {{model.inputs().at(0).name, input.shape}}});
    const std::vector<Tensor> outputs = run_reference(graph, {input});
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        const std::string name = outputs.size() == 1 ? "expected.npy" : fmt::format("expected_{}.npy", k);
        CHECK(relative_error(outputs[k], platform::ArrayFile(folder / name).sample(0)) < tolerance);
    }
}

}  // namespace

TEST_CASE("the reference passes ONNX's node tests of every operator that it claims") {
    const std::vector<std::string> claimed = supported_onnx_operators();
    const auto is_claimed = [&](const std::string& name) { return std::ranges::binary_search(claimed, name); };
    std::set<std::string> tested;
    std::size_t passed = 0;
    for (const fs::path& folder : model_folders(ONNX_NODE_TESTS)) {
        const OnnxModel model(folder / "model.onnx");
        const std::vector<std::string> names = model.operator_names();
        // The data of the bfloat16 tests are filed as uint16.
        if (!std::ranges::all_of(names, is_claimed) || folder.string().find("BFLOAT16") != std::string::npos) continue;
        INFO(folder.filename());
        CHECK(node_test_problem(model, folder) == "");  // NOLINT(readability-container-size-empty): prints the problem
        if (must_be_refused(folder.filename())) continue;
        tested.insert(names.begin(), names.end());
        ++passed;
    }
    CAPTURE(claimed.size());
    CHECK(tested.size() >= 120);
    CHECK(passed >= 600);
}

TEST_CASE("the small cases give onnxruntime's outputs") {
    for (const fs::path& folder : model_folders(testing::reference_data("cases")))
        check_first_sample(folder, "model.onnx", 1e-4);
}

TEST_CASE("trained models give onnxruntime's outputs", "[slow]") {
    for (const fs::path& folder : model_folders(testing::reference_data("models"))) {
        // In a quantised model a last bit can tip a rounding, and the difference spreads.
        const bool quantised = folder.string().ends_with("int8") || folder.string().ends_with("qdq");
        check_first_sample(folder, "model.onnx", quantised ? 0.1 : 1e-3);
    }
    check_first_sample(testing::reference_data("models/squeezenet11"), "upstream_fp16.onnx", 1e-3);
}

}  // namespace dlavp::compiler
