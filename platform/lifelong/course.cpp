#include "dlavp/platform/lifelong/course.h"

#include <algorithm>
#include <cmath>

#include "dlavp/firmware/abi/learning.h"
#include "dlavp/platform/data/labels.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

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
    if (scenario.system.mode == Mode::timing) {
        scenario.refuse("mode", "how the network grows depends on values", "use 'full' or 'functional'");
    }
    if (scenario.system.link) {
        scenario.refuse("platform.link", "a learner changes weights where the cores read them", "remove the link");
    }
    if (spec.rate != 0) scenario.refuse("workload.rate", "a learner takes samples as fast as it can", "remove it");
}

LabelledSamples open_labelled(const Samples& samples, const std::string& labels, std::optional<std::size_t> limit) {
    LabelledSamples data{samples, {}, std::min(samples.count(), limit.value_or(SIZE_MAX))};
    if (labels.empty()) return data;
    data.labels = read_labels(labels, samples);
    data.labels.resize(data.count);
    return data;
}

void find_range(Course& course) {
    for (std::size_t i = 0; i < course.lessons.count; ++i) {
        for (const float value : course.lessons.samples.at(i).values) {
            if (!std::isfinite(value)) refuse(course.lessons.samples.path(), "sample {} has a value of {}", i, value);
            course.lowest = std::min(course.lowest, value);
            course.highest = std::max(course.highest, value);
        }
    }
    if (course.highest == course.lowest) refuse(course.lessons.samples.path(), "every value is zero");
}

}  // namespace

std::uint32_t Course::width() const {
    const Shape& shape = lessons.samples.shape();
    return shape[shape.size() - 2] > 1 ? static_cast<std::uint32_t>(shape.back()) : 0;
}

void Course::quantise(const Tensor& sample, std::span<std::uint8_t> bytes) const {
    const double steps = INT8_MAX / (static_cast<double>(highest) - lowest);
    std::ranges::transform(sample.values, bytes.begin(), [&](double value) {
        return static_cast<std::uint8_t>(value > lowest ? std::min((value - lowest) * steps + 0.5, 127.0) : 0);
    });
}

bool learns(const Scenario& scenario) {
    const Setting* learner = scenario.settings.find("workload.learner");
    return learner != nullptr && learner->value.kind != Node::Kind::null;
}

Course open_course(const Scenario& scenario) {
    check_learning_scenario(scenario);
    const WorkloadSpec& spec = scenario.workloads.front();
    const Shape shape = spec.shapes.empty() ? Shape{1, -1, -1, -1} : spec.shapes.begin()->second;
    if (shape.size() < 2)
        scenario.refuse("workload.shape", "it has one axis", "give the samples' axis too, as [1, 784]");
    const Samples lessons(spec.calibration.begin()->second, spec.preprocess, "learner", shape);
    const Samples tests(spec.inputs.begin()->second, spec.preprocess, "learner", lessons.shape());

    Course course{open_labelled(lessons, spec.calibration_labels, spec.calibration_limit),
                  open_labelled(tests, spec.labels, spec.limit)};
    course.on_host = scenario.settings.find("workload.learner")->choice({"accelerator", "host"}) == 1;
    if (const Setting* epochs = scenario.settings.find("workload.epochs");
        epochs && epochs->value.kind != Node::Kind::null) {
        course.epochs = static_cast<std::uint32_t>(epochs->integer(1, 100));
    }
    if (element_count(lessons.shape()) > DLAVP_MOST_LEARNER_INPUTS) {
        refuse(lessons.path(),
               "a sample of {} has more than the {} values that the learner takes; use 'preprocess.resize'",
               to_string(lessons.shape()), DLAVP_MOST_LEARNER_INPUTS);
    }
    const std::int64_t last_class = std::ranges::max(course.lessons.labels);
    if (last_class >= DLAVP_MOST_LEARNER_CLASSES || std::ranges::min(course.lessons.labels) < 0) {
        refuse(spec.calibration_labels, "the learner takes classes from 0 to {}", DLAVP_MOST_LEARNER_CLASSES - 1);
    }
    course.classes = static_cast<std::uint32_t>(last_class + 1);
    find_range(course);
    return course;
}

}  // namespace dlavp::platform
