#include "dlavp/platform/workloads/network/accuracy/score.h"

#include <algorithm>
#include <cmath>

#include "dlavp/compiler/reference/reference.h"
#include "dlavp/platform/workloads/network/accuracy/agreement.h"
#include "dlavp/support/error.h"
#include "dlavp/support/parallel.h"
#include "dlavp/support/progress.h"

namespace dlavp::platform {
namespace {

struct Tally {
    std::size_t hits = 0;
    std::size_t reference_hits = 0;
    std::vector<Agreement> outputs{};

    void add(const Tally& other) {
        hits += other.hits;
        reference_hits += other.reference_hits;
        outputs.resize(other.outputs.size());
        for (std::size_t k = 0; k < outputs.size(); ++k) outputs[k].add(other.outputs[k]);
    }
};

bool has_reference(const Network& network) {
    return network.graph && network.spec.reference && !network.inputs.empty();
}

/// A model with one output value gives the class itself, or the probability of class 1.
std::int64_t class_of(const std::vector<float>& scores) {
    return scores.size() == 1 ? std::llround(scores.front()) : std::ranges::max_element(scores) - scores.begin();
}

Tally tally_sample(const Network& network, const Outputs& outputs, std::size_t sample) {
    Tally tally;
    const bool labelled = !network.labels.empty();
    if (labelled) tally.hits = class_of(outputs.read(0, sample)) == network.labels[sample];
    if (!has_reference(network)) return tally;
    const std::vector<Tensor> expected = compiler::run_reference(*network.graph, sample_at(network.inputs, sample));
    if (labelled) tally.reference_hits = class_of(expected.front().values) == network.labels[sample];
    for (const Tensor& tensor : expected) {
        const std::vector<float> values = outputs.read(tally.outputs.size(), sample);
        Agreement& agreement = tally.outputs.emplace_back();
        for (std::size_t i = 0; i < values.size(); ++i) agreement.add(values[i], tensor.values.at(i));
    }
    return tally;
}

Accuracy accuracy_of(const Network& network, const Tally& tally) {
    const auto samples = static_cast<double>(network.samples);
    Accuracy accuracy;
    if (!network.labels.empty()) accuracy.top1 = static_cast<double>(tally.hits) / samples;
    if (!has_reference(network)) return accuracy;
    if (!network.labels.empty()) accuracy.reference_top1 = static_cast<double>(tally.reference_hits) / samples;
    std::vector<double> cosines(tally.outputs.size());
    std::ranges::transform(tally.outputs, cosines.begin(), &Agreement::cosine);
    accuracy.cosine = cosines.empty() ? 0 : std::ranges::min(cosines);
    accuracy.output_cosines = cosines;
    return accuracy;
}

}  // namespace

void check_labels(const Network& network) {
    if (network.labels.empty()) return;
    const auto& outputs = network.loadable->program.outputs;
    const std::int64_t classes = outputs.empty() ? 0 : element_count(outputs.front().shape);
    const auto highest = std::ranges::max_element(network.labels);
    if (classes == 1 || *highest < classes) return;
    refuse(network.spec.labels.name, "sample {} has the label {}, but the first output has {} classes, numbered from 0",
           highest - network.labels.begin(), *highest, classes);
}

Accuracy score(const Network& network, const Outputs& outputs, const RunOptions& options) {
    // Sums are taken in the samples' order, so that the number of threads changes no digit.
    constexpr std::size_t batch = 1024;
    const ProgressCounter counter(options.progress, "scoring", network.samples);
    Tally total;
    for (std::size_t first = 0; first < network.samples; first += batch) {
        std::vector<Tally> tallies(std::min(batch, network.samples - first));
        parallel_for(tallies.size(), options.jobs, [&](std::size_t i) {
            tallies[i] = tally_sample(network, outputs, first + i);
            counter.advance();
        });
        for (const Tally& tally : tallies) total.add(tally);
    }
    return accuracy_of(network, total);
}

Accuracy blank_score(const Network& network) {
    return accuracy_of(network, {.outputs = std::vector<Agreement>(network.graph ? network.graph->outputs.size() : 0)});
}

}  // namespace dlavp::platform
