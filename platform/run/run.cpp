#include "dlavp/platform/run/run.h"

#include <fmt/core.h>

#include <chrono>

#include "dlavp/platform/lifelong/teach.h"
#include "dlavp/platform/result/describe.h"
#include "dlavp/platform/result/expectations.h"
#include "dlavp/platform/result/version.h"
#include "dlavp/platform/run/application_run.h"
#include "dlavp/platform/run/execution.h"
#include "dlavp/platform/run/layer_accuracy.h"
#include "dlavp/platform/run/learning_run.h"
#include "dlavp/platform/run/score.h"
#include "dlavp/support/digest.h"

namespace dlavp::platform {
namespace {

class Stopwatch {
public:
    /// Seconds since the last lap.
    double lap() {
        const auto now = std::chrono::steady_clock::now();
        return std::chrono::duration<double>(now - std::exchange(start_, now)).count();
    }

private:
    std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

std::vector<ReadyWorkload> open_workloads(const Scenario& scenario, FileCache& cache) {
    std::vector<ReadyWorkload> workloads;
    for (const WorkloadSpec& spec : scenario.workloads) {
        OpenWorkload& workload = workloads.emplace_back(ReadyWorkload{open_workload(scenario, spec, cache)});
        if (!spec.inputs.empty() || spec.kernel || scenario.system.mode == Mode::timing) continue;
        if (!workload.loadable) {
            scenario.refuse(spec.key, "there are no inputs to run",
                            fmt::format("set '{}.inputs', or 'mode: timing' for cycles alone", spec.key));
        }
        if (!workload.loadable->program.inputs.empty())
            workload.warnings.emplace_back("no inputs are given, so they are all zero");
    }
    return workloads;
}

std::string firmware_hash(const Scenario& scenario, FileCache& cache) {
    if (!scenario.application.firmware.empty()) return cache.digest(scenario.application.firmware);
    return Digest().add(learns(scenario) ? learning_firmware() : embedded_firmware()).finish();
}

/// Of all that can change a run's figures, with those of `data` last.
Json scenario_hashes(const Scenario& scenario, FileCache& cache, const Json& data = Json::object()) {
    const Json settings = describe_settings(scenario.settings, judging_keys);
    Json hashes{{"scenario", Digest().add(json_text(settings)).finish()}, {"firmware", firmware_hash(scenario, cache)}};
    if (!scenario.technology.empty()) hashes["technology"] = cache.digest(scenario.technology);
    if (const std::string& plugin = scenario.system.cosimulation.plugin; !plugin.empty()) {
        hashes["rtl"] = cache.digest(plugin);
    }
    hashes.update(data);
    return hashes;
}

/// The first workload's sections stand at the top. If there are several, "workloads" has each one's.
Json assemble(const Scenario& scenario, Json system, std::vector<Json> sections) {
    Json result{
        {"version", result_version},
        {"dlavp", dlavp_version()},
        {"mode", std::array{"full", "functional", "timing"}.at(static_cast<std::size_t>(scenario.system.mode))}};
    move_members(result, sections.size() > 1 ? Json(sections.front()) : std::move(sections.front()));
    move_members(result, std::move(system));
    result["platform"] = describe_platform(scenario.system);
    result["scenario"] = describe_settings(scenario.settings);
    if (sections.size() > 1) result["workloads"] = std::move(sections);
    return result;
}

/// A misspelt field should not cost a whole run to find. Those whose names only the run decides are left for later.
void check_field_names(const Scenario& scenario, const std::vector<ReadyWorkload>& workloads) {
    if (scenario.expectations.empty() && scenario.sweep.objectives.empty()) return;
    Execution nothing = blank_execution(scenario);
    for (std::size_t i = 0; i < workloads.size() && scenario.system.mode != Mode::timing; ++i) {
        nothing.workloads[i]["accuracy"] = blank_score(workloads[i]);
    }
    const Json blank = assemble(scenario, nothing.system, nothing.workloads);
    const auto check = [&](const std::string& field, const Setting& setting) {
        const std::string section = field.substr(0, field.find('.'));
        const bool settled = section == "accuracy" || section == "cycles" || blank.value(section, Json()).is_object();
        if (settled) static_cast<void>(named_field(blank, field, setting));
    };
    for (const Expectation& expectation : scenario.expectations) check(expectation.field, expectation.setting);
    for (const Objective& objective : scenario.sweep.objectives) check(objective.field, objective.setting);
}

Technology technology_of(const Scenario& scenario) {
    return scenario.technology.empty() ? Technology{} : read_technology(scenario.technology);
}

void prepare_outputs(const Scenario& scenario, std::vector<ReadyWorkload>& workloads, const std::string& folder) {
    std::vector<NetworkJob> placed;
    placed.reserve(workloads.size());
    for (const ReadyWorkload& workload : workloads)
        placed.push_back({workload.loadable.get(), workload.spec.cores, workload.samples});
    check_workloads(scenario.system, placed);
    for (std::size_t i = 0; i < workloads.size() && scenario.system.mode != Mode::timing; ++i) {
        ReadyWorkload& workload = workloads[i];
        check_labels(workload);
        const std::string own = i == 0 || folder.empty() ? folder : fmt::format("{}/workload_{}", folder, i);
        workload.outputs =
            std::make_unique<Outputs>(own, workload.loadable->program, workload.samples, workload.inputs.empty());
    }
}

/// Makes a result of what any kind of run has found, and judges it.
Run conclude(const Scenario& scenario, Execution execution, const Json& hashes, const Json& wall,
             std::set<std::string> output_files = {}) {
    Json result = assemble(scenario, std::move(execution.system), std::move(execution.workloads));
    result["hashes"].update(hashes);
    execution.warnings.insert(execution.warnings.begin(), scenario.warnings.begin(), scenario.warnings.end());
    result["warnings"] = execution.warnings;
    result["wall"] = wall;
    const bool own_firmware = !scenario.application.firmware.empty();
    result["expectations"] =
        check_expectations(result, own_firmware ? application_expectations(scenario) : scenario.expectations);
    return {std::move(result), std::move(execution.graph), std::move(output_files)};
}

Run run_own_firmware(const Scenario& scenario, const std::string& folder, const Effort& effort, FileCache& cache) {
    const Application application = open_application(scenario);
    const Json hashes = scenario_hashes(scenario, cache, application_hashes(application));
    Stopwatch watch;
    Execution execution = execute_application(scenario, application, technology_of(scenario), folder, effort);
    execution.workloads.front()["hashes"] = hashes;
    return conclude(scenario, std::move(execution), hashes, {{"compile_s", 0.0}, {"simulate_s", watch.lap()}});
}

Run run_learner(const Scenario& scenario, const std::string& folder, const Effort& effort, FileCache& cache) {
    const Course course = open_course(scenario);
    Stopwatch watch;
    std::set<std::string> output_files;
    Execution execution = execute_learning(scenario, course, technology_of(scenario), folder, effort, output_files);
    const Json hashes = scenario_hashes(scenario, cache, learning_hashes(course, cache));
    return conclude(scenario, std::move(execution), hashes, {{"compile_s", 0.0}, {"simulate_s", watch.lap()}},
                    output_files);
}

/// Adds the sections samples, accuracy and hashes, and publishes the outputs.
void score_workload(ReadyWorkload& workload, const Effort& effort, Json& sections,
                    std::set<std::string>& output_files) {
    sections["samples"] = workload.samples;
    if (workload.outputs) {
        sections["accuracy"] = score(workload, *workload.outputs, effort);
        workload.hashes["outputs"] = workload.outputs->digest();
        workload.outputs->publish(output_files);
    }
    sections["hashes"] = workload.hashes;
}

Run run_networks(const Scenario& scenario, const std::string& folder, const Effort& effort, FileCache& cache) {
    Stopwatch watch;
    const Technology technology = technology_of(scenario);
    std::vector<ReadyWorkload> workloads = open_workloads(scenario, cache);
    check_field_names(scenario, workloads);
    std::vector<Json> compiled;
    compiled.reserve(workloads.size());
    for (ReadyWorkload& workload : workloads) compiled.push_back(compile_workload(scenario, workload, effort));
    Json wall{{"compile_s", watch.lap()}};

    prepare_outputs(scenario, workloads, folder);
    Execution execution = execute(scenario, workloads, technology, effort, folder);
    wall["simulate_s"] = watch.lap();

    std::set<std::string> output_files;
    std::vector<std::string> warnings;
    for (std::size_t i = 0; i < workloads.size(); ++i) {
        move_members(execution.workloads[i], std::move(compiled[i]));
        score_workload(workloads[i], effort, execution.workloads[i], output_files);
        warnings.insert(warnings.end(), workloads[i].warnings.begin(), workloads[i].warnings.end());
    }
    execution.warnings.insert(execution.warnings.begin(), warnings.begin(), warnings.end());
    Json& first = execution.workloads.front();
    if (!folder.empty() && workloads.front().quantised && find_field(first, "accuracy.cosine") != nullptr) {
        first["accuracy"]["layers"] = measure_layer_accuracy(scenario, workloads.front(), 1, effort).at("layers");
    }
    wall["score_s"] = watch.lap();
    return conclude(scenario, std::move(execution), scenario_hashes(scenario, cache), wall, output_files);
}

}  // namespace

Json check_scenario(const Scenario& scenario, FileCache& cache) {
    static_cast<void>(technology_of(scenario));
    if (!scenario.application.firmware.empty()) {
        return scenario_hashes(scenario, cache, application_hashes(open_application(scenario)));
    }
    if (learns(scenario)) return scenario_hashes(scenario, cache, learning_hashes(open_course(scenario), cache));
    const std::vector<ReadyWorkload> workloads = open_workloads(scenario, cache);
    check_field_names(scenario, workloads);
    Json hashes = scenario_hashes(scenario, cache);
    for (const ReadyWorkload& workload : workloads) {
        hashes[workload.spec.key] = workload.hashes;
        if (workload.loadable) hashes[workload.spec.key]["loadable"] = cache.digest(workload.spec.loadable);
    }
    return hashes;
}

Run run_scenario(const Scenario& scenario, const std::string& folder, const Effort& effort, FileCache& cache) {
    if (!scenario.application.firmware.empty()) return run_own_firmware(scenario, folder, effort, cache);
    if (learns(scenario)) return run_learner(scenario, folder, effort, cache);
    return run_networks(scenario, folder, effort, cache);
}

}  // namespace dlavp::platform
