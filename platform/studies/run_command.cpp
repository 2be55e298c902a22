#include <filesystem>

#include "dlavp/platform/report/summary.h"
#include "dlavp/platform/result/result_json.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/result_folder.h"
#include "dlavp/platform/workloads/network/compilation.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

void print_messages(const Result& result) {
    constexpr std::size_t most_fallbacks = 20;
    for (const std::string& warning : result.warnings) fmt::print(stderr, "warning: {}\n", warning);
    const std::vector<Fallback> fallbacks = result.fallbacks.value_or(std::vector<Fallback>());
    for (const Fallback& fallback : std::span(fallbacks).first(std::min(fallbacks.size(), most_fallbacks))) {
        fmt::print(stderr, "note: {} '{}' runs on the host: {}\n", fallback.operator_name, printable(fallback.node),
                   fallback.reason);
    }
    if (fallbacks.size() > most_fallbacks)
        fmt::print(stderr, "note: so do {} more nodes; --json lists them\n", fallbacks.size() - most_fallbacks);
}

Scenario scenario_to_compile(const CompileArguments& arguments) {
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

    Scenario scenario = read_scenario(settings);
    scenario.compile.describe_stages = !arguments.stages.empty();
    const WorkloadSpec& spec = scenario.workloads.front();
    if (spec.learner) scenario.refuse("workload.learner", "a learner has no network to compile", "use 'dlavp run'");
    if (!scenario.application.firmware.empty() || scenario.application.boots_own_command) {
        scenario.refuse("platform.host", "this scenario has no network to compile", "give workload.model");
    }
    if (scenario.workloads.size() > 1)
        scenario.refuse("workloads", "a loadable holds one network", "compile each alone");
    if (!spec.loadable.empty()) scenario.refuse(spec.key + ".loadable", "this is compiled already", "give a model");
    return scenario;
}

}  // namespace

void refuse_to_overwrite(const std::string& output, const std::string& input) {
    std::error_code absent;
    if (std::filesystem::equivalent(output, input, absent))
        refuse(output, "the output would overwrite this input; name another file");
}

int run_command(const RunArguments& arguments) {
    OutputFolder folder = open_result_folder(arguments.out);
    Scenario scenario = read_scenario(load_settings(arguments.scenario, arguments.assignments));
    scenario.soc.host.gdb_port = arguments.gdb_port;
    const Result result =
        run_into_folder(scenario, {.jobs = arguments.jobs, .progress = progress_bar(!arguments.quiet)}, folder);
    if (!arguments.quiet) clear_progress();

    if (!arguments.quiet) print_messages(result);
    if (arguments.json) {
        fmt::print("{}", json_text(to_json(result)));
    } else if (!arguments.quiet) {
        fmt::print("{}\nresult.json and report.html are in {}\n", summary_text(result), arguments.out);
    }
    const std::vector<std::string> missed = missed_expectations(result.expectations);
    for (const std::string& sentence : missed) fmt::print(stderr, "{}: failed: {}\n", arguments.scenario, sentence);
    return missed.empty() ? 0 : 1;
}

int compile_command(const CompileArguments& arguments) {
    const Scenario scenario = scenario_to_compile(arguments);
    Workers workers(network_kind.name);
    FileCache files;
    Network network = open_network(scenario, scenario.workloads.front(), files);
    refuse_to_overwrite(arguments.out, arguments.scenario);
    for (const auto& file : files.digests) refuse_to_overwrite(arguments.out, file.first);
    const auto stages = compile_network(scenario, network,
                                        {.jobs = arguments.jobs, .progress = progress_bar(!arguments.quiet)}, workers);
    write_file(arguments.out, network.loadable->bytes);
    for (std::size_t i = 0; i < stages.size(); ++i) {
        write_file(fmt::format("{}/{}-{}.txt", arguments.stages, i + 1, stages[i].name), stages[i].text);
    }

    Result result;
    result.hashes = network.hashes;
    result.warnings = network.warnings;
    if (!network.loadable->program.calibrated) {
        result.warnings.emplace_back("nothing was calibrated, so this loadable serves only 'mode: timing'");
    }
    describe_compilation(network, result);
    if (!arguments.quiet) print_messages(result);
    if (arguments.json) {
        fmt::print("{}", json_text(write_fields([&](Fields& f) {
                       result.WorkloadResult::fields(f, 0);
                       f(result.warnings, {"warnings"});
                   })));
    } else if (!arguments.quiet) {
        fmt::print("{}wrote {} ({})\n", summary_text(result), arguments.out, size_text(network.loadable->bytes.size()));
    }
    return 0;
}

}  // namespace dlavp::platform
