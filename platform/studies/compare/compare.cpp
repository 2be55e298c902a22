#include "dlavp/platform/studies/compare/compare.h"

#include "dlavp/platform/run/layer_accuracy.h"
#include "dlavp/support/error.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

std::string layer_title(const Json& layer) {
    return fmt::format("{} '{}'", layer.at("input") ? "input" : "layer", printable(exact_text(layer.at("name"))));
}

/// Some exporters make names of hundreds of characters.
std::string shortened(const std::string& name) {
    constexpr std::size_t kept = 20;
    return name.size() <= 2 * kept + 3 ? name : name.substr(0, kept) + "..." + name.substr(name.size() - kept);
}

std::string nodes_text(const Json& layer) {
    constexpr std::size_t most_nodes = 4;
    std::vector<std::string> nodes = layer.at("nodes");
    if (nodes.size() > most_nodes) nodes = {nodes.front(), fmt::format("{} more", nodes.size() - 2), nodes.back()};
    std::ranges::transform(nodes, nodes.begin(), shortened);
    return layer.at("input") ? "(the input's rounding)" : printable(join(nodes, ", "));
}

std::string cosine_text(const Json& agreement) { return fmt::format("{:.6f}", agreement.at("cosine").get<double>()); }
std::string percent_text(const Json& share) { return fmt::format("{:.2f}", 100 * share.get<double>()); }

std::string full_title(const Json& layer) {
    return layer_title(layer) + (layer.at("nodes").empty() ? "" : " (ONNX nodes: " + nodes_text(layer) + ")");
}

std::string verdict_on(const Json& layer) {
    const bool clips = layer.at("clipped_share") > 0.5;
    return fmt::format(
        "Most accuracy is lost in {}: its own error is {}% of its values, mostly from {}.\n", full_title(layer),
        percent_text(layer.at("isolated").at("error")),
        clips ? "clipping. If that matters, calibrate on more data like the inputs, or set compile.ranges to min_max"
              : "rounding. If that matters, check the calibration data for outliers, or use fp16 on nv_full");
}

/// Whether an output is far from the model's, yet much nearer to what the compiled network gives in float.
bool differs_before_quantising(const Json& output) {
    constexpr double least_error = 0.05;
    constexpr double least_ratio = 5;
    const double error = output.at("error");
    return error > least_error && error > least_ratio * output.at("against_network").at("error").get<double>();
}

Json compare_layers(const Scenario& scenario, OpenWorkload workload, const Effort& effort, std::size_t samples) {
    const std::string& key = workload.spec.key;
    if (!workload.graph || !workload.spec.loadable.empty()) {
        scenario.refuse(key, "only a model or a kernel says what its layers should compute",
                        "give one, and no loadable or firmware");
    }
    if (workload.inputs.empty())
        scenario.refuse(key, "there are no inputs to compare on", fmt::format("set '{}.inputs'", key));
    samples = std::min(samples, workload.samples);
    compile_workload(scenario, workload, effort);
    Json comparison{{"version", result_version}, {"samples", samples}, {"warnings", workload.warnings}};
    comparison.update(measure_layer_accuracy(scenario, workload, samples, effort, Effects::measured));
    return comparison;
}

}  // namespace

std::string comparison_text(const Json& comparison) {
    Table table({"layer", "isolated cosine", "error %", "of it clipping %", "accumulated cosine", "error %",
                 "on outputs %", "ONNX nodes"});
    for (const Json& layer : comparison.at("layers")) {
        table.add({shortened(exact_text(layer.at("name"))), cosine_text(layer.at("isolated")),
                   percent_text(layer.at("isolated").at("error")), percent_text(layer.at("clipped_share")),
                   cosine_text(layer.at("accumulated")), percent_text(layer.at("accumulated").at("error")),
                   layer.contains("output_error") ? percent_text(layer.at("output_error")) : "", nodes_text(layer)});
    }
    std::string text = table.text() + "\n";
    for (const Json& output : comparison.at("outputs")) {
        text += fmt::format("Output '{}' over {} samples: cosine {}, error {}%.\n",
                            printable(exact_text(output.at("name"))), exact_text(comparison.at("samples")),
                            cosine_text(output), percent_text(output.at("error")));
        if (!differs_before_quantising(output)) continue;
        text += fmt::format(
            "It has the cosine {} against the compiled network in float, so the fault lies before "
            "quantisation. Try compile.match=direct.\n",
            cosine_text(output.at("against_network")));
    }
    if (comparison.contains("worst"))
        text += verdict_on(comparison.at("layers").at(comparison.at("worst").get<std::size_t>()));
    if (comparison.contains("most_harmful")) {
        const Json& layer = comparison.at("layers").at(comparison.at("most_harmful").get<std::size_t>());
        text += fmt::format("The outputs suffer most from {}: its error alone changes them by {}%.\n",
                            full_title(layer), percent_text(layer.at("output_error")));
    }
    return text;
}

std::vector<std::string> comparison_failures(const Json& comparison, double min_cosine) {
    std::vector<std::string> failures;
    for (const Json& layer : comparison.at("layers")) {
        if (layer.at("isolated").at("cosine") >= min_cosine) continue;
        failures.push_back(fmt::format("{} has the cosine {} in isolation, below {}", layer_title(layer),
                                       cosine_text(layer.at("isolated")), min_cosine));
    }
    for (const Json& output : comparison.at("outputs")) {
        if (output.at("cosine") >= min_cosine || !differs_before_quantising(output)) continue;
        failures.push_back(fmt::format("output '{}' has the cosine {}, below {}, from a fault before quantisation",
                                       printable(exact_text(output.at("name"))), cosine_text(output), min_cosine));
    }
    return failures;
}

int compare_command(const CompareArguments& arguments) {
    std::vector<std::string> assignments = arguments.assignments;
    assignments.emplace_back("mode=functional");
    const Scenario scenario = read_scenario(load_settings(arguments.scenario, assignments));
    if (scenario.workloads.size() > 1)
        scenario.refuse("workloads", "one network is compared at a time", "give one workload");
    FileCache cache;
    const Json comparison = compare_layers(scenario, open_workload(scenario, scenario.workloads.front(), cache),
                                           {arguments.jobs, !arguments.quiet}, arguments.samples);
    for (const Json& warning : comparison.at("warnings")) {
        if (!arguments.quiet) fmt::print(stderr, "warning: {}\n", printable(exact_text(warning)));
    }
    if (arguments.json || !arguments.quiet)
        fmt::print("{}", arguments.json ? json_text(comparison) : comparison_text(comparison));
    const std::vector<std::string> failures = comparison_failures(comparison, arguments.min_cosine);
    for (const std::string& failure : failures) fmt::print(stderr, "{}: failed: {}\n", arguments.scenario, failure);
    return failures.empty() ? 0 : 1;
}

}  // namespace dlavp::platform
