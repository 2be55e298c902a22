#include "dlavp/platform/run/layer_accuracy.h"

#include <cmath>

#include "dlavp/compiler/ir/network/evaluate.h"
#include "dlavp/compiler/reference/reference.h"
#include "dlavp/platform/run/layer_effects.h"
#include "dlavp/platform/workloads/network/runner.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/progress.h"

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

void describe_effects(const std::vector<std::optional<double>>& effects, Json& comparison) {
    for (std::size_t row = 0; row < effects.size(); ++row) {
        if (effects[row]) comparison["layers"][row]["output_error"] = effects[row].value_or(0);
    }
    if (!effects.empty()) comparison["most_harmful"] = std::ranges::max_element(effects) - effects.begin();
}

void add_outputs(std::vector<Agreement>& agreements, const std::vector<Tensor>& actual,
                 const std::vector<Tensor>& expected) {
    for (std::size_t k = 0; k < agreements.size(); ++k) {
        for (std::size_t i = 0; i < expected[k].values.size(); ++i)
            agreements[k].add_if_finite(actual[k].values.at(i), expected[k].values[i]);
    }
}

Json simulate_and_audit(const Scenario& scenario, const OpenWorkload& workload, NetworkJob run, const Effort& effort,
                        Effects effects, const ProgressBar& bar) {
    constexpr std::size_t most_traced_samples = 2;
    const compiler::Quantised& quantised = *workload.quantised;
    std::vector<SampleErrors> traced;
    std::map<std::string, compiler::net::TensorId> numbers;
    for (const auto& tensor : quantised.program.tensors) numbers.emplace(tensor.name, numbers.size());
    Auditor auditor(quantised);
    std::map<std::uint64_t, StoredValues> stored;
    std::vector<Agreement> outputs(workload.graph->outputs.size());
    std::vector<Agreement> against_network(outputs.size());
    run.inputs = [&](std::uint64_t sample) { return SampleData{sample_at(workload.inputs, sample)}; };
    run.layer_done = [&](std::uint64_t sample, const loadable::HardwareLayer& layer, const TensorReader& read) {
        if (layer.result.views.empty()) return;
        std::vector<float>& values = stored[sample][numbers.at(layer.result.name)];
        values.resize(element_count(layer.result.shape), NAN);
        read(layer.result, values);
    };
    run.outputs = [&](std::uint64_t sample, const SampleData& data) {
        const std::vector<Tensor> inputs = sample_at(workload.inputs, sample);
        StoredValues errors = auditor.add_sample(inputs, std::move(stored[sample]));
        if (effects == Effects::measured && sample < most_traced_samples) traced.push_back({inputs, std::move(errors)});
        add_outputs(outputs, data.tensors, compiler::run_reference(*workload.graph, inputs));
        if (effects == Effects::measured)
            add_outputs(against_network, data.tensors, compiler::net::run_network(quantised.network, inputs));
        bar.advance();
    };
    SocSpec system = scenario.system;
    system.mode = Mode::functional;
    simulate(system, {&run, 1});

    const std::vector<LayerAudit> rows = auditor.layers();
    Json comparison = describe_audits(rows);
    if (!traced.empty()) describe_effects(effects_on_outputs(quantised.network, rows, traced, effort.jobs), comparison);
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        comparison["outputs"].push_back({{"name", workload.graph->outputs[k].name}});
        comparison["outputs"].back().update(describe_agreement(outputs[k]));
        if (effects == Effects::measured)
            comparison["outputs"].back()["against_network"] = describe_agreement(against_network[k]);
    }
    return comparison;
}

}  // namespace

Json measure_layer_accuracy(const Scenario& scenario, const OpenWorkload& workload, std::size_t samples,
                            const Effort& effort, Effects effects) {
    const ProgressBar bar(effort.progress, "comparing", samples);
    const NetworkJob run{workload.loadable.get(), workload.spec.cores, samples};
    return Json::parse(
        run_in_child([&] { return json_text(simulate_and_audit(scenario, workload, run, effort, effects, bar)); }));
}

}  // namespace dlavp::platform
