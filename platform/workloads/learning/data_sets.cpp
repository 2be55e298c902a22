#include <algorithm>
#include <cmath>

#include "dlavp/platform/data/labels.h"
#include "dlavp/platform/workloads/learning/learning.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

struct LabelledSamples {
    Samples samples;
    std::size_t count = 0;
    std::vector<std::int64_t> labels{};
    std::string digest{};
};

/// The training values, and zero, lie between these. They become 0 and 127.
struct ValueRange {
    float lowest = 0;
    float highest = 0;
};

void check_learning_scenario(const Scenario& scenario) {
    const WorkloadSpec& spec = scenario.workloads.front();
    if (!spec.model.empty() || !spec.loadable.empty() || spec.kernel) {
        scenario.refuse("workload.learner", "a learner starts from nothing",
                        "remove the workload's model, loadable or kernel");
    }
    if (spec.calibration.size() != 1 || spec.calibration_labels.empty() || spec.inputs.size() != 1) {
        scenario.refuse("workload.learner", "a learner needs data to learn from and to be tested on",
                        "give one file each for workload.calibration, .calibration_labels and .inputs");
    }
    if (scenario.soc.mode == Mode::timing) {
        scenario.refuse("mode", "how the network grows depends on values", "use 'full' or 'functional'");
    }
    if (scenario.soc.link) {
        scenario.refuse("platform.link", "a learner changes weights where the cores read them", "remove the link");
    }
    if (spec.rate != 0) scenario.refuse("workload.rate", "a learner takes samples as fast as it can", "remove it");
}

LabelledSamples open_labelled(const DataSource& source, const Samples& samples, const DataSource& labels,
                              std::optional<std::size_t> limit, FileCache& files) {
    LabelledSamples data{samples, std::min(samples.count(), limit.value_or(SIZE_MAX))};
    if (!labels.empty()) data.labels = read_labels(labels, samples);
    data.labels.resize(std::min(data.labels.size(), data.count));
    Digest digest;
    digest.add(files.digests_of(source, samples, data.count));
    for (const std::int64_t label : data.labels) digest.add(std::to_string(label) + "\n");
    data.digest = digest.finish();
    return data;
}

ValueRange range_of(const LabelledSamples& training) {
    ValueRange range;
    for (std::size_t i = 0; i < training.count; ++i) {
        for (const float value : training.samples.at(i).values) {
            if (!std::isfinite(value)) refuse(training.samples.path(), "sample {} has a value of {}", i, value);
            range = {std::min(range.lowest, value), std::max(range.highest, value)};
        }
    }
    if (range.highest == range.lowest) refuse(training.samples.path(), "every value is zero");
    return range;
}

Bytes quantised(const LabelledSamples& data, ValueRange range) {
    const double steps = INT8_MAX / (static_cast<double>(range.highest) - range.lowest);
    Bytes bytes;
    for (std::size_t i = 0; i < data.count; ++i) {
        for (const double value : data.samples.at(i).values) {
            bytes.push_back(static_cast<std::uint8_t>(
                value > range.lowest ? std::min((value - range.lowest) * steps + 0.5, 127.0) : 0));
        }
    }
    return bytes;
}

}  // namespace

LearningData open_learning_data(const Scenario& scenario, FileCache& files) {
    check_learning_scenario(scenario);
    const WorkloadSpec& spec = scenario.workloads.front();
    Shape shape = spec.shapes.empty() ? Shape{1, -1, -1, -1} : spec.shapes.begin()->second;
    if (shape.size() < 2)
        scenario.refuse("workload.shape", "it has one axis", "give the samples' axis too, as [1, 784]");
    const auto open = [&](const DataSource& source, const DataSource& labels, std::optional<std::size_t> limit) {
        const Samples samples(source, spec.preprocess, "learner", shape);
        shape = samples.shape();
        return open_labelled(source, samples, labels, limit, files);
    };
    const LabelledSamples training =
        open(spec.calibration.begin()->second, spec.calibration_labels, spec.calibration_limit);
    const LabelledSamples tests = open(spec.inputs.begin()->second, spec.labels, spec.limit);
    if (element_count(shape) > DLAVP_MOST_LEARNER_INPUTS) {
        refuse(training.samples.path(),
               "a sample of {} has more than the {} values that the learner takes; use 'preprocess.resize'",
               to_string(shape), DLAVP_MOST_LEARNER_INPUTS);
    }
    const std::int64_t last_class = std::ranges::max(training.labels);
    if (last_class >= DLAVP_MOST_LEARNER_CLASSES || std::ranges::min(training.labels) < 0) {
        refuse(spec.calibration_labels.name, "the learner takes classes from 0 to {}", DLAVP_MOST_LEARNER_CLASSES - 1);
    }
    const ValueRange range = range_of(training);
    const dlavp_learning_task header{
        .inputs = static_cast<std::uint32_t>(element_count(shape)),
        .width = shape[shape.size() - 2] > 1 ? static_cast<std::uint32_t>(shape.back()) : 0,
        .classes = static_cast<std::uint32_t>(last_class + 1),
        .steps = static_cast<std::uint32_t>(training.count * spec.epochs),
        .tests = static_cast<std::uint32_t>(tests.count),
        .on_host = spec.learner == Learner::host};
    return {{header, quantised(training, range), training.labels, quantised(tests, range)},
            tests.labels,
            {.inputs = tests.digest, .calibration = training.digest}};
}

}  // namespace dlavp::platform
