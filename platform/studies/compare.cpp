#include "dlavp/platform/studies/compare.h"

#include <algorithm>

#include "dlavp/platform/result/result_json.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/workloads/network/compilation.h"
#include "dlavp/support/error.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

std::string layer_title(const LayerAccuracy& layer) {
    return fmt::format("{} '{}'", layer.input ? "input" : "layer", printable(layer.name));
}

/// Some exporters make names of hundreds of characters.
std::string shortened(const std::string& name) {
    constexpr std::size_t kept = 20;
    return name.size() <= 2 * kept + 3 ? name : name.substr(0, kept) + "..." + name.substr(name.size() - kept);
}

std::string nodes_text(const LayerAccuracy& layer) {
    constexpr std::size_t most_nodes = 4;
    std::vector<std::string> nodes = layer.nodes;
    if (nodes.size() > most_nodes) nodes = {nodes.front(), fmt::format("{} more", nodes.size() - 2), nodes.back()};
    std::ranges::transform(nodes, nodes.begin(), shortened);
    return layer.input ? "(the input's rounding)" : printable(join(nodes, ", "));
}

std::string cosine_text(const Similarity& similarity) { return fmt::format("{:.6f}", similarity.cosine); }
std::string percent_text(double share) { return fmt::format("{:.2f}", 100 * share); }

std::string full_title(const LayerAccuracy& layer) {
    return layer_title(layer) + (layer.nodes.empty() ? "" : " (ONNX nodes: " + nodes_text(layer) + ")");
}

std::string verdict_on(const LayerAccuracy& layer) {
    return fmt::format(
        "Most accuracy is lost in {}: its own error is {}% of its values, mostly from {}.\n", full_title(layer),
        percent_text(layer.isolated.error),
        layer.clipped_share > 0.5
            ? "clipping. If that matters, calibrate on more data like the inputs, or set compile.ranges to min_max"
            : "rounding. If that matters, check the calibration data for outliers, or use fp16 on nv_full");
}

/// Tells whether an output is far from the model's, yet much nearer to what the compiled network gives in float.
bool differs_before_quantising(const OutputAccuracy& output) {
    constexpr double least_error = 0.05;
    constexpr double least_ratio = 5;
    return output.error > least_error && output.error > least_ratio * output.against_network.error;
}

Network network_to_compare(const Scenario& scenario, FileCache& files) {
    if (scenario.workloads.size() > 1)
        scenario.refuse("workloads", "one network is compared at a time", "give one workload");
    Network network = open_network(scenario, scenario.workloads.front(), files);
    const std::string& key = network.spec.key;
    if (!network.graph || network.loadable) {
        scenario.refuse(key, "only a model or a kernel says what its layers should compute",
                        "give one, and no loadable or firmware");
    }
    if (network.inputs.empty())
        scenario.refuse(key, "there are no inputs to compare on", fmt::format("set '{}.inputs'", key));
    return network;
}

}  // namespace

std::string comparison_text(const LayerComparison& comparison, std::size_t samples) {
    Table table({"layer", "isolated cosine", "error %", "of it clipping %", "accumulated cosine", "error %",
                 "on outputs %", "ONNX nodes"});
    for (const LayerAccuracy& layer : comparison.layers) {
        table.add({shortened(layer.name), cosine_text(layer.isolated), percent_text(layer.isolated.error),
                   percent_text(layer.clipped_share), cosine_text(layer.accumulated),
                   percent_text(layer.accumulated.error), layer.output_error ? percent_text(*layer.output_error) : "",
                   nodes_text(layer)});
    }
    std::string text = table.text() + "\n";
    for (const OutputAccuracy& output : comparison.outputs) {
        text += fmt::format("Output '{}' over {} samples: cosine {}, error {}%.\n", printable(output.name), samples,
                            cosine_text(output), percent_text(output.error));
        if (!differs_before_quantising(output)) continue;
        text += fmt::format(
            "It has the cosine {} against the compiled network in float, so the fault lies before quantisation. Try "
            "compile.match=direct.\n",
            cosine_text(output.against_network));
    }
    if (comparison.worst) text += verdict_on(comparison.layers.at(*comparison.worst));
    if (comparison.most_harmful) {
        const LayerAccuracy& layer = comparison.layers.at(*comparison.most_harmful);
        text += fmt::format("The outputs suffer most from {}: its error alone changes them by {}%.\n",
                            full_title(layer), percent_text(layer.output_error.value_or(0)));
    }
    return text;
}

std::vector<std::string> comparison_failures(const LayerComparison& comparison, double min_cosine) {
    std::vector<std::string> failures;
    for (const LayerAccuracy& layer : comparison.layers) {
        if (layer.isolated.cosine >= min_cosine) continue;
        failures.push_back(fmt::format("{} has the cosine {} in isolation, below {}", layer_title(layer),
                                       cosine_text(layer.isolated), min_cosine));
    }
    for (const OutputAccuracy& output : comparison.outputs) {
        if (output.cosine >= min_cosine || !differs_before_quantising(output)) continue;
        failures.push_back(fmt::format("output '{}' has the cosine {}, below {}, from a fault before quantisation",
                                       printable(output.name), cosine_text(output), min_cosine));
    }
    return failures;
}

int compare_command(const CompareArguments& arguments) {
    Settings settings = load_settings(arguments.scenario, arguments.assignments);
    settings.set("mode=functional");
    const Scenario scenario = read_scenario(settings);
    const RunOptions options{.jobs = arguments.jobs, .progress = progress_bar(!arguments.quiet)};
    Workers workers(network_kind.name);
    Network network = network_to_compare(scenario, *options.files);
    const std::size_t samples = std::min(arguments.samples, network.samples);
    compile_network(scenario, network, options, workers);
    LayerComparison comparison =
        measure_layer_accuracy(scenario, network, samples, options, workers, Effects::measured);
    if (options.progress) clear_progress();

    for (const std::string& warning : network.warnings) {
        if (!arguments.quiet) fmt::print(stderr, "warning: {}\n", printable(warning));
    }
    if (arguments.json) {
        fmt::print("{}", json_text(write_fields([&](Fields& f) {
                       f.derived(result_version, {"version"});
                       f.derived(samples, {"samples"});
                       f(network.warnings, {"warnings"});
                       comparison.fields(f);
                   })));
    } else if (!arguments.quiet) {
        fmt::print("{}", comparison_text(comparison, samples));
    }
    const std::vector<std::string> failures = comparison_failures(comparison, arguments.min_cosine);
    for (const std::string& failure : failures) fmt::print(stderr, "{}: failed: {}\n", arguments.scenario, failure);
    return failures.empty() ? 0 : 1;
}

}  // namespace dlavp::platform
