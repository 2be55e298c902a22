#include "dlavp/platform/run/score.h"

#include <algorithm>
#include <cmath>

#include "dlavp/compiler/reference/reference.h"
#include "dlavp/platform/run/agreement.h"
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

bool has_reference(const OpenWorkload& workload) {
    return workload.graph && workload.spec.reference && !workload.inputs.empty();
}

/// A model with one output value gives the class itself, or the probability of class 1.
std::int64_t class_of(const std::vector<float>& scores) {
    return scores.size() == 1 ? std::llround(scores.front()) : std::ranges::max_element(scores) - scores.begin();
}

Tally tally_sample(const OpenWorkload& workload, const Outputs& outputs, std::size_t sample) {
    Tally tally;
    const bool labelled = !workload.labels.empty();
    if (labelled) tally.hits = class_of(outputs.read(0, sample)) == workload.labels[sample];
    if (!has_reference(workload)) return tally;
    const std::vector<Tensor> expected = compiler::run_reference(*workload.graph, sample_at(workload.inputs, sample));
    if (labelled) tally.reference_hits = class_of(expected.front().values) == workload.labels[sample];
    for (const Tensor& tensor : expected) {
        const std::vector<float> values = outputs.read(tally.outputs.size(), sample);
        Agreement& agreement = tally.outputs.emplace_back();
        for (std::size_t i = 0; i < values.size(); ++i) agreement.add(values[i], tensor.values.at(i));
    }
    return tally;
}

Json accuracy_of(const OpenWorkload& workload, const Tally& tally) {
    const auto samples = static_cast<double>(workload.samples);
    Json accuracy = Json::object();
    if (!workload.labels.empty()) accuracy["top1"] = static_cast<double>(tally.hits) / samples;
    if (!has_reference(workload)) return accuracy;
    if (!workload.labels.empty()) accuracy["reference_top1"] = static_cast<double>(tally.reference_hits) / samples;
    std::vector<double> cosines(tally.outputs.size());
    std::ranges::transform(tally.outputs, cosines.begin(), &Agreement::cosine);
    accuracy["cosine"] = cosines.empty() ? 0 : std::ranges::min(cosines);
    accuracy["output_cosines"] = cosines;
    return accuracy;
}

}  // namespace

void check_labels(const OpenWorkload& workload) {
    if (workload.labels.empty()) return;
    const auto& outputs = workload.loadable->program.outputs;
    const std::int64_t classes = outputs.empty() ? 0 : element_count(outputs.front().shape);
    const auto highest = std::ranges::max_element(workload.labels);
    if (classes == 1 || *highest < classes) return;
    refuse(workload.spec.labels, "sample {} has the label {}, but the first output has {} classes, numbered from 0",
           highest - workload.labels.begin(), *highest, classes);
}

Json score(const OpenWorkload& workload, const Outputs& outputs, const Effort& effort) {
    // Sums are taken in the samples' order, so that the number of threads changes no digit.
    constexpr std::size_t batch = 1024;
    const ProgressBar bar(effort.progress, "scoring", workload.samples);
    Tally total;
    for (std::size_t first = 0; first < workload.samples; first += batch) {
        std::vector<Tally> tallies(std::min(batch, workload.samples - first));
        parallel_for(tallies.size(), effort.jobs, [&](std::size_t i) {
            tallies[i] = tally_sample(workload, outputs, first + i);
            bar.advance();
        });
        for (const Tally& tally : tallies) total.add(tally);
    }
    return accuracy_of(workload, total);
}

Json blank_score(const OpenWorkload& workload) {
    return accuracy_of(workload,
                       {.outputs = std::vector<Agreement>(workload.graph ? workload.graph->outputs.size() : 0)});
}

}  // namespace dlavp::platform
