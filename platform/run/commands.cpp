#include "dlavp/platform/run/commands.h"

#include <fmt/core.h>

#include <filesystem>

#include "dlavp/platform/lifelong/course.h"
#include "dlavp/platform/result/expectations.h"
#include "dlavp/platform/result/summary.h"
#include "dlavp/platform/run/result_folder.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

void print_messages(const Json& result) {
    constexpr std::size_t most_fallbacks = 20;
    for (const Json& warning : result.at("warnings")) fmt::print(stderr, "warning: {}\n", exact_text(warning));
    const Json fallbacks = result.value("fallbacks", Json::array());
    for (std::size_t i = 0; i < std::min(fallbacks.size(), most_fallbacks); ++i) {
        fmt::print(stderr, "note: {} '{}' runs on the host: {}\n", exact_text(fallbacks[i].at("operator")),
                   printable(exact_text(fallbacks[i].at("node"))), exact_text(fallbacks[i].at("reason")));
    }
    if (fallbacks.size() > most_fallbacks) {
        fmt::print(stderr, "note: so do {} more nodes; --json lists them\n", fallbacks.size() - most_fallbacks);
    }
}

Settings settings_to_compile(const CompileArguments& arguments) {
    const std::string name = lower_case(arguments.scenario);
    Settings settings;
    if (name.ends_with(".yaml") || name.ends_with(".yml")) {
        settings = Settings::load(arguments.scenario);
    } else {
        settings.set_text("workload.model", arguments.scenario, "MODEL");
    }
    if (!arguments.config.empty()) settings.set_text("platform.nvdla.config", arguments.config, "--config");
    if (!arguments.calibration.empty())
        settings.set_text("workload.calibration", arguments.calibration, "--calibration");
    for (const std::string& assignment : arguments.assignments) settings.set(assignment);
    return settings;
}

void write_stages(const Scenario& scenario, const OpenWorkload& workload, const Effort& effort,
                  const std::string& folder) {
    const auto stages = compile_graph(scenario, workload, effort, true).stages;
    for (std::size_t i = 0; i < stages.size(); ++i) {
        write_file(fmt::format("{}/{}-{}.txt", folder, i + 1, stages[i].name), stages[i].text);
    }
}

}  // namespace

int run_command(const RunArguments& arguments) {
    retire_result(arguments.out);
    Scenario scenario = read_scenario(load_settings(arguments.scenario, arguments.assignments));
    scenario.system.host.gdb_port = arguments.gdb_port;
    FileCache cache;
    const Run run =
        run_into_folder(scenario, arguments.out, {arguments.jobs, !arguments.quiet, "", Detail::graph}, cache);
    if (!arguments.quiet) print_messages(run.result);
    if (arguments.json) {
        fmt::print("{}", json_text(run.result));
    } else if (!arguments.quiet) {
        fmt::print("{}\nresult.json and report.html are in {}\n", summary_text(run.result), arguments.out);
    }
    const std::vector<std::string> missed = missed_expectations(run.result);
    for (const std::string& sentence : missed) fmt::print(stderr, "{}: failed: {}\n", arguments.scenario, sentence);
    return missed.empty() ? 0 : 1;
}

int compile_command(const CompileArguments& arguments) {
    const Scenario scenario = read_scenario(settings_to_compile(arguments));
    const WorkloadSpec& spec = scenario.workloads.front();
    if (learns(scenario)) scenario.refuse("workload.learner", "a learner has no network to compile", "use 'dlavp run'");
    if (!scenario.application.firmware.empty()) {
        scenario.refuse("platform.host.firmware", "this scenario has no network to compile", "give workload.model");
    }
    if (scenario.workloads.size() > 1)
        scenario.refuse("workloads", "a loadable holds one network", "compile each alone");
    if (!spec.loadable.empty()) scenario.refuse(spec.key + ".loadable", "this is compiled already", "give a model");
    for (const std::string& source : {arguments.scenario, spec.model, arguments.calibration}) {
        std::error_code absent;
        if (std::filesystem::equivalent(source, arguments.out, absent))
            refuse(arguments.out, "the loadable would overwrite this; name another file");
    }
    FileCache cache;
    OpenWorkload workload = open_workload(scenario, spec, cache);
    if (workload.calibration.empty() && scenario.compile.precision == compiler::CompileOptions::Precision::int8) {
        workload.warnings.emplace_back(
            "nothing was calibrated, so unless the model came quantised, the cycles will be right but not the values");
    }
    const Effort effort{arguments.jobs, !arguments.quiet};
    Json result = compile_workload(scenario, workload, effort);
    result["warnings"] = workload.warnings;
    result["hashes"] = workload.hashes;
    write_file(arguments.out, workload.loadable->bytes);
    if (!arguments.stages.empty()) write_stages(scenario, workload, effort, arguments.stages);
    if (!arguments.quiet) print_messages(result);
    if (arguments.json) {
        fmt::print("{}", json_text(result));
    } else if (!arguments.quiet) {
        fmt::print("{}wrote {} ({})\n", summary_text(result), arguments.out,
                   size_text(workload.loadable->bytes.size()));
    }
    return 0;
}

}  // namespace dlavp::platform
