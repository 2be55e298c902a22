#include "dlavp/platform/run/run.h"

#include <fmt/core.h>

#include <chrono>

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

/// Of all that can change a run's figures.
Json scenario_hashes(const Scenario& scenario, FileCache& cache) {
    const Json settings = describe_settings(scenario.settings, judging_keys);
    Json hashes{{"scenario", Digest().add(json_text(settings)).finish()},
                {"firmware", Digest().add(embedded_firmware()).finish()}};
    if (!scenario.technology.empty()) hashes["technology"] = cache.digest(scenario.technology);
    if (const std::string& plugin = scenario.system.cosimulation.plugin; !plugin.empty()) {
        hashes["rtl"] = cache.digest(plugin);
    }
    return hashes;
}

/// The first workload's sections stand at the top. If there are several, "workloads" has each one's. Empties the
/// execution's.
Json assemble(const Scenario& scenario, Json& execution, std::vector<Json> sections) {
    Json result = roomy_object();
    result["version"] = result_version;
    result["dlavp"] = dlavp_version();
    result["mode"] = std::array{"full", "functional", "timing"}.at(static_cast<std::size_t>(scenario.system.mode));
    for (std::size_t i = 0; i < sections.size(); ++i) {
        Json whole = roomy_object();
        move_members(whole, std::move(execution.at("workloads").at(i)));
        move_members(whole, std::exchange(sections[i], Json()));
        sections[i] = std::move(whole);
    }
    move_members(result, sections.size() > 1 ? Json(sections.front()) : std::move(sections.front()));
    result.update(execution.at("system"));
    result["platform"] = describe_platform(scenario.system);
    result["scenario"] = describe_settings(scenario.settings);
    if (sections.size() > 1) result["workloads"] = sections;
    return result;
}

/// A misspelt field should not cost a whole run to find. Those whose names only the run decides are left for later.
void check_field_names(const Scenario& scenario, const std::vector<ReadyWorkload>& workloads) {
    std::vector<Json> sections(workloads.size(), Json::object());
    for (std::size_t i = 0; i < workloads.size() && scenario.system.mode != Mode::timing; ++i) {
        sections[i]["accuracy"] = blank_score(workloads[i]);
    }
    Json execution = blank_execution(scenario);
    const Json blank = assemble(scenario, execution, sections);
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
    std::vector<Workload> placed;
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

Json collect_warnings(const Scenario& scenario, const std::vector<ReadyWorkload>& workloads, const Json& execution) {
    Json warnings = scenario.warnings;
    for (const ReadyWorkload& workload : workloads) {
        for (const std::string& warning : workload.warnings) warnings.push_back(warning);
    }
    warnings.insert(warnings.end(), execution.at("warnings").begin(), execution.at("warnings").end());
    return warnings;
}

Json check_application(const Scenario& scenario, FileCache& cache) {
    Json hashes = scenario_hashes(scenario, cache);
    hashes.update(application_hashes(scenario));
    return hashes;
}

Run run_application_scenario(const Scenario& scenario, const std::string& folder, FileCache& cache) {
    const Json hashes = check_application(scenario, cache);
    Stopwatch watch;
    Json execution = execute_application(scenario, technology_of(scenario), folder);
    Json result = assemble(scenario, execution, {Json{{"hashes", hashes}}});
    result["warnings"] = collect_warnings(scenario, {}, execution);
    result["wall"] = {{"compile_s", 0.0}, {"simulate_s", watch.lap()}};
    result["expectations"] = check_expectations(result, application_expectations(scenario));
    return {std::move(result), std::move(execution["graph"])};
}

Json check_learning(const Scenario& scenario, const Course& course, FileCache& cache) {
    Json hashes = scenario_hashes(scenario, cache);
    hashes.update(learning_hashes(course));
    return hashes;
}

Run run_learning_scenario(const Scenario& scenario, const std::string& folder, const Effort& effort, FileCache& cache) {
    const Course course = open_course(scenario);
    Stopwatch watch;
    std::set<std::string> output_files;
    Json execution = execute_learning(scenario, course, technology_of(scenario), folder, effort, output_files);
    Json result = assemble(scenario, execution, std::vector<Json>(1, execution.at("section")));
    result["hashes"].update(check_learning(scenario, course, cache));
    result["warnings"] = collect_warnings(scenario, {}, execution);
    result["wall"] = {{"compile_s", 0.0}, {"simulate_s", watch.lap()}};
    result["expectations"] = check_expectations(result, scenario.expectations);
    return {std::move(result), std::move(execution["graph"]), output_files};
}

}  // namespace

Json check_scenario(const Scenario& scenario, FileCache& cache) {
    static_cast<void>(technology_of(scenario));
    if (!scenario.application.firmware.empty()) return check_application(scenario, cache);
    if (learns(scenario)) return check_learning(scenario, open_course(scenario), cache);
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
    if (!scenario.application.firmware.empty()) return run_application_scenario(scenario, folder, cache);
    if (learns(scenario)) return run_learning_scenario(scenario, folder, effort, cache);
    Stopwatch watch;
    const Technology technology = technology_of(scenario);
    std::vector<ReadyWorkload> workloads = open_workloads(scenario, cache);
    check_field_names(scenario, workloads);
    std::vector<Json> sections;
    sections.reserve(workloads.size());
    for (ReadyWorkload& workload : workloads) sections.push_back(compile_workload(scenario, workload, effort));
    Json wall{{"compile_s", watch.lap()}};

    prepare_outputs(scenario, workloads, folder);
    Json execution = execute(scenario, workloads, technology, effort, folder);
    wall["simulate_s"] = watch.lap();

    std::set<std::string> output_files;
    for (std::size_t i = 0; i < workloads.size(); ++i) {
        ReadyWorkload& workload = workloads[i];
        sections[i]["samples"] = workload.samples;
        if (workload.outputs) {
            sections[i]["accuracy"] = score(workload, *workload.outputs, effort);
            workload.hashes["outputs"] = workload.outputs->digest();
            workload.outputs->publish(output_files);
        }
        sections[i]["hashes"] = workload.hashes;
    }
    const ReadyWorkload& first = workloads.front();
    if (!folder.empty() && first.quantised && find_field(sections.front(), "accuracy.cosine") != nullptr) {
        sections.front()["accuracy"]["layers"] =
            measure_layer_accuracy(scenario, first, 1, effort.progress).at("layers");
    }
    wall["score_s"] = watch.lap();

    Json result = assemble(scenario, execution, sections);
    result["hashes"].update(scenario_hashes(scenario, cache));
    result["warnings"] = collect_warnings(scenario, workloads, execution);
    result["wall"] = wall;
    result["expectations"] = check_expectations(result, scenario.expectations);
    return {std::move(result), std::move(execution["graph"]), output_files};
}

}  // namespace dlavp::platform
