#include "dlavp/platform/compare/compare.h"

#include <cmath>

#include "dlavp/compiler/reference/reference.h"
#include "dlavp/platform/compare/layer_audit.h"
#include "dlavp/platform/simulation/simulation.h"
#include "dlavp/support/error.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/progress.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

Json describe_agreement(const Agreement& agreement) {
    return {{"cosine", agreement.cosine()}, {"error", agreement.relative_error()}};
}

Json describe_audits(const std::vector<LayerAudit>& audits) {
    Json layers = Json::array();
    for (const LayerAudit& audit : audits) {
        const double energy = audit.isolated.error_energy;
        layers.push_back({{"name", audit.name},
                          {"nodes", audit.nodes},
                          {"input", audit.is_input},
                          {"isolated", describe_agreement(audit.isolated)},
                          {"accumulated", describe_agreement(audit.accumulated)},
                          {"clipped_share", energy > 0 ? audit.clipped_energy / energy : 0}});
    }
    const auto own_error = [](const LayerAudit& audit) { return audit.isolated.relative_error(); };
    Json described{{"layers", layers}};
    if (!audits.empty()) described["worst"] = std::ranges::max_element(audits, {}, own_error) - audits.begin();
    return described;
}

Json simulate_and_audit(const Scenario& scenario, const OpenWorkload& workload, const compiler::Quantised& quantised,
                        Workload run, const ProgressBar& bar) {
    std::map<std::string, compiler::net::TensorId> numbers;
    for (const auto& tensor : quantised.program.tensors) numbers.emplace(tensor.name, numbers.size());
    Auditor auditor(quantised);
    std::map<std::uint64_t, StoredValues> stored;
    std::vector<Agreement> outputs(workload.graph->outputs.size());
    run.inputs = [&](std::uint64_t sample) { return SampleData{sample_at(workload.inputs, sample)}; };
    run.layer_done = [&](std::uint64_t sample, const loadable::Layer& layer, const TensorReader& read) {
        if (layer.result.views.empty()) return;
        std::vector<float>& values = stored[sample][numbers.at(layer.result.name)];
        values.resize(element_count(layer.result.shape), NAN);
        read(layer.result, values);
    };
    run.outputs = [&](std::uint64_t sample, const SampleData& data) {
        const std::vector<Tensor> inputs = sample_at(workload.inputs, sample);
        auditor.add_sample(inputs, std::move(stored[sample]));
        const std::vector<Tensor> expected = compiler::run_reference(*workload.graph, inputs);
        for (std::size_t k = 0; k < outputs.size(); ++k) {
            for (std::size_t i = 0; i < expected[k].values.size(); ++i)
                outputs[k].add(data.tensors[k].values.at(i), expected[k].values[i]);
        }
        bar.advance();
    };
    SystemSpec system = scenario.system;
    system.mode = Mode::functional;
    simulate(system, {&run, 1});

    Json comparison = describe_audits(auditor.layers());
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        comparison["outputs"].push_back({{"name", workload.graph->outputs[k].name}});
        comparison["outputs"].back().update(describe_agreement(outputs[k]));
    }
    return comparison;
}

std::string layer_title(const Json& layer) {
    return fmt::format("{} '{}'", layer.at("input") ? "input" : "layer", printable(exact_text(layer.at("name"))));
}

std::string nodes_text(const Json& layer) {
    constexpr std::size_t most_nodes = 4;
    std::vector<std::string> nodes = layer.at("nodes");
    if (nodes.size() > most_nodes) nodes = {nodes.front(), fmt::format("{} more", nodes.size() - 2), nodes.back()};
    return layer.at("input") ? "(the input's rounding)" : printable(join(nodes, ", "));
}

std::string cosine_text(const Json& agreement) { return fmt::format("{:.6f}", agreement.at("cosine").get<double>()); }
std::string percent_text(const Json& share) { return fmt::format("{:.2f}", 100 * share.get<double>()); }

std::string verdict_on(const Json& layer) {
    const bool clips = layer.at("clipped_share") > 0.5;
    return fmt::format(
        "Most accuracy is lost in {}{}: its own error is {}% of its values, mostly from {}.\n", layer_title(layer),
        layer.at("nodes").empty() ? "" : " (ONNX nodes: " + nodes_text(layer) + ")",
        percent_text(layer.at("isolated").at("error")),
        clips ? "clipping. If that matters, calibrate on more data like the inputs, or set compile.ranges to min_max"
              : "rounding. If that matters, check the calibration data for outliers, or use fp16 on nv_full");
}

}  // namespace

Json compare_layers(const Scenario& scenario, const OpenWorkload& workload, const Effort& effort, std::size_t samples) {
    const std::string& key = workload.spec.key;
    if (!workload.graph || !workload.spec.loadable.empty()) {
        scenario.refuse(key, "a loadable does not say what its layers should compute", "give only a model");
    }
    if (workload.inputs.empty())
        scenario.refuse(key, "there are no inputs to compare on", fmt::format("set '{}.inputs'", key));
    const ProgressBar bar(effort.progress, "comparing", std::min(samples, workload.samples));
    compiler::CompileResult compiled =
        compiler::compile(*workload.graph, scenario.system.config, compile_options(scenario, workload, effort),
                          calibration_source(workload));
    const loadable::Loadable loadable =
        loadable::read(std::move(compiled.loadable), workload.graph->name, scenario.system.config);
    const Workload run{&loadable, workload.spec.cores, std::min(samples, workload.samples)};
    Json comparison{{"version", result_version}, {"samples", run.samples}, {"warnings", workload.warnings}};
    for (const std::string& warning : compiled.warnings) comparison["warnings"].push_back(warning);
    comparison.update(Json::parse(run_in_child(
        [&] { return json_text(simulate_and_audit(scenario, workload, *compiled.quantised, run, bar)); })));
    return comparison;
}

std::string comparison_text(const Json& comparison) {
    Table table(
        {"layer", "isolated cosine", "error %", "of it clipping %", "accumulated cosine", "error %", "ONNX nodes"});
    for (const Json& layer : comparison.at("layers")) {
        table.add({exact_text(layer.at("name")), cosine_text(layer.at("isolated")),
                   percent_text(layer.at("isolated").at("error")), percent_text(layer.at("clipped_share")),
                   cosine_text(layer.at("accumulated")), percent_text(layer.at("accumulated").at("error")),
                   nodes_text(layer)});
    }
    std::string text = table.text() + "\n";
    for (const Json& output : comparison.at("outputs")) {
        text += fmt::format("Output '{}' over {} samples: cosine {}, error {}%.\n",
                            printable(exact_text(output.at("name"))), exact_text(comparison.at("samples")),
                            cosine_text(output), percent_text(output.at("error")));
    }
    if (comparison.contains("worst"))
        text += verdict_on(comparison.at("layers").at(comparison.at("worst").get<std::size_t>()));
    return text;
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
    int status = 0;
    for (const Json& layer : comparison.at("layers")) {
        if (layer.at("isolated").at("cosine") >= arguments.min_cosine) continue;
        fmt::print(stderr, "{}: failed: {} has the cosine {} in isolation, below {}\n", arguments.scenario,
                   layer_title(layer), cosine_text(layer.at("isolated")), arguments.min_cosine);
        status = 1;
    }
    return status;
}

}  // namespace dlavp::platform
