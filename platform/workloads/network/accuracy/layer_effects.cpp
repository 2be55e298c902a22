#include "dlavp/platform/workloads/network/accuracy/layer_effects.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <span>

#include "dlavp/compiler/ir/network/evaluate.h"
#include "dlavp/support/parallel.h"

namespace dlavp::platform {
namespace {

using compiler::net::TensorId;
using AuditRows = std::span<const LayerAudit>;

/// Runs one sample in the float network. It keeps every tensor, so only what an error reaches is computed again.
class FloatRun {
public:
    FloatRun(const compiler::net::Network& network, const SampleErrors& sample)
        : network_(network), errors_(sample.errors), exact_(network.tensors.size()) {
        const auto keep = [&](TensorId id, const Tensor& values) { exact_[id] = values; };
        compiler::net::run_network(network, sample.inputs, {.tensor = keep});
    }

    /// Adds to `outputs` how they fare under the errors of `rows`.
    void disturb(AuditRows rows, std::vector<Agreement>& outputs) const {
        std::vector<bool> faulty(exact_.size());
        for (const LayerAudit& row : rows) faulty[row.tensor] = errors_.contains(row.tensor);
        std::vector<Tensor> changed(exact_.size());
        const auto now = [&](TensorId id) { return changed[id].values.empty() ? &exact_[id] : &changed[id]; };
        const auto add_error = [&](TensorId id) {
            if (!faulty[id]) return;
            changed[id] = Tensor(*now(id));
            std::ranges::transform(changed[id].values, errors_.at(id), changed[id].values.begin(), std::plus());
        };
        for (const compiler::net::Boundary& input : network_.inputs) add_error(input.tensor);
        for (const compiler::net::Layer& layer : network_.layers) {
            std::vector<const Tensor*> operands(layer.inputs.size());
            std::ranges::transform(layer.inputs, operands.begin(), now);
            if (std::ranges::any_of(layer.inputs, [&](TensorId id) { return now(id) != &exact_[id]; }))
                changed[layer.output] = compiler::net::run_layer(network_, layer, operands);
            add_error(layer.output);
        }
        for (std::size_t k = 0; k < outputs.size(); ++k) {
            const TensorId id = network_.outputs[k].tensor;
            for (std::size_t i = 0; i < exact_[id].values.size(); ++i)
                outputs[k].add_if_finite(now(id)->values[i], exact_[id].values[i]);
        }
    }

private:
    const compiler::net::Network& network_;
    const StoredValues& errors_;
    std::vector<Tensor> exact_;
};

AuditRows stretch_of(AuditRows rows, std::size_t index, std::size_t count) {
    const std::size_t first = rows.size() * index / count;
    return rows.subspan(first, rows.size() * (index + 1) / count - first);
}

}  // namespace

std::vector<std::optional<double>> effects_on_outputs(const compiler::net::Network& network,
                                                      const std::vector<LayerAudit>& rows,
                                                      const std::vector<SampleErrors>& samples, unsigned jobs) {
    constexpr std::size_t most_single_rows = 128;
    constexpr std::size_t stretches = 8;
    std::vector<FloatRun> runs;
    runs.reserve(samples.size());
    for (const SampleErrors& sample : samples) runs.emplace_back(network, sample);
    const auto effects_of = [&](AuditRows some, std::size_t count) {
        std::vector<double> effects(count);
        parallel_for(count, jobs, [&](std::size_t i) {
            std::vector<Agreement> outputs(network.outputs.size());
            for (const FloatRun& run : runs) run.disturb(stretch_of(some, i, count), outputs);
            for (const Agreement& output : outputs) {
                const double error = output.relative_error();
                effects[i] = std::max(effects[i], std::isfinite(error) ? error : 1);
            }
        });
        return effects;
    };
    AuditRows suspects = rows;
    while (suspects.size() > most_single_rows) {
        const std::vector<double> effects = effects_of(suspects, stretches);
        suspects = stretch_of(suspects, std::ranges::max_element(effects) - effects.begin(), stretches);
    }
    std::vector<std::optional<double>> effects(rows.size());
    std::ranges::copy(effects_of(suspects, suspects.size()), effects.begin() + (suspects.data() - rows.data()));
    return effects;
}

}  // namespace dlavp::platform
