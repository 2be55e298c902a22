#include "dlavp/platform/run/learning_run.h"

#include "dlavp/platform/lifelong/teach.h"
#include "dlavp/support/progress.h"

namespace dlavp::platform {
namespace {

Json describe_learning(const LearningOutcome& outcome, bool timed) {
    Json curve = Json::array();
    std::uint64_t lessons = 0;
    for (const LessonWindow& window : outcome.windows) {
        const auto mean = [&](std::uint64_t sum) { return static_cast<double>(sum) / window.lessons; };
        Json point{{"lessons", lessons += window.lessons}, {"accuracy", mean(window.right)}, {"nodes", window.nodes}};
        std::uint64_t pass = 0;
        for (std::size_t i = 0; timed && i < window.cycles.size(); ++i) {
            point["cycles"][bottleneck_names[i]] = mean(window.cycles[i]);
            if (static_cast<Bottleneck>(i) != Bottleneck::learning) pass += window.cycles[i];
            point["pass_cycles"] = mean(pass);
        }
        curve.push_back(point);
    }
    const std::uint32_t nodes = outcome.windows.back().nodes;
    return {{"lessons", lessons},
            {"nodes", nodes},
            {"expanded", outcome.expanded},
            {"generalised", outcome.generalised},
            {"forgotten", outcome.expanded - outcome.generalised - nodes},
            {"curve", curve}};
}

}  // namespace

Json learning_hashes(const Course& course, FileCache& cache) {
    const auto digest_of = [&](const LabelledSamples& data) {
        return cache.digest(data.samples.files(data.count), Json(data.labels).dump());
    };
    return {{"calibration", digest_of(course.lessons)}, {"inputs", digest_of(course.tests)}};
}

Execution execute_learning(const Scenario& scenario, const Course& course, const Technology& technology,
                           const std::string& folder, const Effort& effort, std::set<std::string>& output_files) {
    const Shape shape{1, course.classes};
    const Outputs outputs(folder, {.outputs = {{"scores", shape}}}, course.tests.count, false);
    const ProgressBar bar(effort.progress, "learning", course.lessons.count * course.epochs + course.tests.count);
    Execution execution = execute_in_child(scenario, technology, effort.detail, [&] {
        const LearningOutcome outcome = teach(
            scenario.system, course,
            [&](std::size_t test, std::vector<float> scores) {
                outputs.write(test, {{{shape, std::move(scores)}}});
            },
            [&] { bar.advance(); });
        const bool timed = scenario.system.mode != Mode::functional;
        Json section = {{"samples", course.tests.count}, {"learning", describe_learning(outcome, timed)}};
        if (!course.tests.labels.empty()) {
            section["accuracy"]["top1"] = static_cast<double>(outcome.tests_right) / course.tests.count;
        }
        return Findings{.measured = outcome.measured, .workload = section};
    });
    execution.workloads.front()["hashes"]["outputs"] = outputs.digest();
    outputs.publish(output_files);
    return execution;
}

}  // namespace dlavp::platform
