#include "dlavp/platform/workloads/network/accuracy/layer_accuracy.h"

#include <algorithm>

#include "dlavp/compiler/ir/network/evaluate.h"
#include "dlavp/compiler/reference/reference.h"
#include "dlavp/platform/result/time_shares.h"
#include "dlavp/platform/workloads/network/accuracy/layer_effects.h"
#include "dlavp/platform/workloads/network/remote.h"

namespace dlavp::platform {
namespace {

Similarity similarity_of(const Agreement& agreement) { return {agreement.cosine(), agreement.relative_error()}; }

void add_outputs(std::vector<Agreement>& agreements, const std::vector<Tensor>& actual,
                 const std::vector<Tensor>& expected) {
    for (std::size_t k = 0; k < agreements.size(); ++k) {
        for (std::size_t i = 0; i < expected[k].values.size(); ++i)
            agreements[k].add_if_finite(actual[k].values.at(i), expected[k].values[i]);
    }
}

LayerComparison compare_audits(const std::vector<LayerAudit>& audits,
                               const std::vector<std::optional<double>>& effects) {
    LayerComparison comparison;
    for (const LayerAudit& audit : audits) {
        comparison.layers.push_back({audit.name, audit.nodes, audit.is_input, similarity_of(audit.isolated),
                                     similarity_of(audit.accumulated),
                                     share_of(audit.clipped_energy, audit.isolated.error_energy)});
    }
    const auto own_error = [](const LayerAudit& audit) { return audit.isolated.relative_error(); };
    if (!audits.empty()) comparison.worst = std::ranges::max_element(audits, {}, own_error) - audits.begin();
    for (std::size_t row = 0; row < effects.size(); ++row) comparison.layers[row].output_error = effects[row];
    if (!effects.empty()) comparison.most_harmful = std::ranges::max_element(effects) - effects.begin();
    return comparison;
}

}  // namespace

LayerComparison measure_layer_accuracy(const Scenario& scenario, const Network& network, std::size_t samples,
                                       const RunOptions& options, Workers& workers, Effects effects) {
    constexpr std::size_t most_traced_samples = 2;
    const ProgressCounter counter(options.progress, "comparing", samples);
    const compiler::Quantised& quantised = *network.quantised;
    std::map<std::string, compiler::net::TensorId> numbers;
    for (const auto& tensor : quantised.program.tensors) numbers.emplace(tensor.name, numbers.size());
    Auditor auditor(quantised);
    std::vector<SampleErrors> traced;
    std::vector<Agreement> outputs(network.graph->outputs.size());
    std::vector<Agreement> against_network(outputs.size());

    NetworkJob job{
        .loadable = network.loadable.get(), .cores = network.spec.cores, .samples = samples, .keeps_layers = true};
    job.inputs = [&](std::uint64_t sample) { return SampleData{sample_at(network.inputs, sample)}; };
    job.outputs = [&](std::uint64_t sample, SampleData data) {
        const std::vector<Tensor> inputs = sample_at(network.inputs, sample);
        StoredValues stored;
        while (!data.layers.empty()) {
            auto layer = data.layers.extract(data.layers.begin());
            stored[numbers.at(layer.key())] = std::move(layer.mapped());
        }
        StoredValues errors = auditor.add_sample(inputs, std::move(stored));
        counter.advance();
        if (effects == Effects::skipped) return;
        if (sample < most_traced_samples) traced.push_back({inputs, std::move(errors)});
        add_outputs(outputs, data.tensors, compiler::run_reference(*network.graph, inputs));
        add_outputs(against_network, data.tensors, compiler::net::run_network(quantised.network, inputs));
    };
    SocSpec soc = scenario.soc;
    soc.mode = Mode::functional;
    soc.host.gdb_port.reset();
    simulate(workers, soc, {&job, 1});

    const std::vector<LayerAudit> audits = auditor.layers();
    if (effects == Effects::skipped) return compare_audits(audits, {});
    LayerComparison comparison =
        compare_audits(audits, effects_on_outputs(quantised.network, audits, traced, options.jobs));
    for (std::size_t k = 0; k < outputs.size(); ++k) {
        comparison.outputs.push_back(
            {similarity_of(outputs[k]), network.graph->outputs[k].name, similarity_of(against_network[k])});
    }
    return comparison;
}

}  // namespace dlavp::platform
