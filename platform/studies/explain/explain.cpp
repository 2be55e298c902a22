#include <algorithm>

#include "dlavp/models/nvdla/arch/config_rules.h"
#include "dlavp/platform/analysis/time_shares.h"
#include "dlavp/platform/result/summary.h"
#include "dlavp/platform/run/run.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/explain/reliefs.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/progress.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// A gain below this share of the cycles is not worth the name of a bottleneck.
constexpr double least_bottleneck = 0.02;

struct Finding {
    std::string resource{};
    std::string change{};
    double saved = 0;
    std::string obstacle{};  ///< why it could not be tried
    bool estimated = false;
};

Scenario timing_only(Scenario scenario) {
    scenario.system.mode = Mode::timing;
    scenario.expectations.clear();
    scenario.sweep = {};
    for (WorkloadSpec& workload : scenario.workloads) workload.rate = 0;
    return scenario;
}

std::string obstacle_to(const Scenario& scenario, const Relief& relief) {
    if (relief.system.config != scenario.system.config && !scenario.workloads.front().loadable.empty()) {
        return "a loadable is compiled for one NVDLA, so give the model";
    }
    if (const char* rule = arch::broken_rule(relief.system.config)) return rule;
    const std::optional<SpecProblem> problem = find_problem(relief.system);
    return problem ? problem->message : "";
}

/// Most NVDLAs cannot have wider ports without a larger array. A layer then gains at most its waits for memory, and
/// only as far as it keeps a port busy for more than half its time.
Finding estimate_wider_ports(const Json& result) {
    Finding finding{"bandwidth", "Memory ports twice as wide", 0, "", true};
    for (const Json& layer : result.at("layers")) {
        double bytes = 0;
        double waits = 0;
        for (const char* name : {"dram_read_bytes", "dram_write_bytes", "sram_read_bytes", "sram_write_bytes"}) {
            bytes = std::max(bytes, number_at(layer, name));
        }
        for (const timing::Stall cause : memory_stalls)
            waits += number_at(layer.at("stalls"), timing::stall_names[static_cast<std::size_t>(cause)]);
        finding.saved +=
            std::clamp(bytes / number_at(result, "platform.port_bytes") - number_at(layer, "active") / 2, 0.0, waits);
    }
    finding.saved = std::round(std::min(finding.saved, number_at(result, "cycles.accelerator") / 2));
    return finding;
}

std::vector<Finding> try_reliefs(const Scenario& scenario, const Json& base, const RunArguments& arguments,
                                 FileCache& cache) {
    const std::vector<Relief> reliefs = reliefs_of(scenario.system);
    std::vector<Finding> findings;
    std::vector<std::size_t> possible;
    for (const Relief& relief : reliefs) {
        const std::string obstacle = obstacle_to(scenario, relief);
        if (obstacle.empty()) possible.push_back(findings.size());
        const bool widens = relief.system.config.memory_atom != scenario.system.config.memory_atom;
        findings.push_back(widens && !obstacle.empty() ? estimate_wider_ports(base)
                                                       : Finding{relief.resource, relief.change, 0, obstacle});
    }
    const ProgressBar bar(!arguments.quiet, "trying", possible.size());
    const auto run_relieved = [&](std::size_t i) {
        Scenario relieved = scenario;
        relieved.system = reliefs[possible[i]].system;
        return to_message(
            number_at(run_scenario(relieved, "", {.detail = Detail::totals}, cache).result, "cycles.total"));
    };
    run_in_children(possible.size(), {arguments.jobs}, run_relieved, [&](std::size_t i, const ChildOutcome& outcome) {
        Finding& finding = findings[possible[i]];
        if (outcome.kind == ChildOutcome::Kind::returned) {
            finding.saved = number_at(base, "cycles.total") - from_message<double>(outcome.text);
        } else {
            finding.obstacle = split(outcome.text, '\n').front();
        }
        bar.advance();
    });
    return findings;
}

/// The best way to relieve each resource, the largest gain first.
std::vector<Finding> rank_findings(std::vector<Finding> findings) {
    std::ranges::stable_sort(findings, {}, [](const Finding& f) { return std::pair(!f.obstacle.empty(), -f.saved); });
    std::vector<Finding> ranked;
    for (const Finding& finding : findings) {
        if (std::ranges::find(ranked, finding.resource, &Finding::resource) == ranked.end()) ranked.push_back(finding);
    }
    return ranked;
}

std::string finding_sentence(const Finding& finding, double total) {
    if (!finding.obstacle.empty()) return fmt::format("{} cannot be tried: {}.", finding.change, finding.obstacle);
    if (finding.saved <= 0) return finding.change + " would gain nothing.";
    return fmt::format("{} would save {}{} cycles ({:.1f}%){}.", finding.change, finding.estimated ? "about " : "",
                       readable_text(finding.saved), 100 * finding.saved / total,
                       finding.estimated ? ", judging by the stalls; it cannot be run" : "");
}

std::string explanation_text(const Json& base, const Json& explanation) {
    const double total = number_at(base, "cycles.total");
    const auto share = [&](const char* name) { return 100 * number_at(base.at("time"), name) / total; };
    const Json& bottleneck = explanation["bottleneck"];
    std::string text = fmt::format(
        "{}\nOne inference takes {} cycles: {:.0f}% computing alone, {:.0f}% moving data alone, {:.0f}% both and "
        "{:.0f}% idle.\n\n",
        bottleneck.is_null() ? "No single resource is the bottleneck."
                             : "The bottleneck is " + exact_text(bottleneck) + ".",
        readable_text(total), share("computation"), share("communication"), share("both"), share("idle"));
    int rank = 0;
    for (const Json& entry : explanation["resources"]) {
        text += fmt::format("{}. {}: {}\n", ++rank, exact_text(entry["resource"]), exact_text(entry["sentence"]));
    }
    return text + "\nThe longest layers:\n" + layer_table(base, 6).text();
}

}  // namespace

int explain_command(const RunArguments& arguments) {
    const Scenario scenario = timing_only(read_scenario(load_settings(arguments.scenario, arguments.assignments)));
    FileCache cache;
    const Json base = run_scenario(scenario, "", {arguments.jobs, !arguments.quiet}, cache).result;
    const double total = number_at(base, "cycles.total");
    const std::vector<Finding> findings = rank_findings(try_reliefs(scenario, base, arguments, cache));
    Json explanation{{"version", result_version}, {"cycles", base["cycles"]["total"]}, {"bottleneck", nullptr}};
    if (findings.front().saved >= least_bottleneck * total) explanation["bottleneck"] = findings.front().resource;
    for (const Finding& finding : findings) {
        explanation["resources"].push_back(
            {{"resource", finding.resource},
             {"saved_cycles", finding.obstacle.empty() ? Json(std::llround(finding.saved)) : Json()},
             {"estimated", finding.estimated},
             {"sentence", finding_sentence(finding, total)}});
    }
    if (!arguments.out.empty()) write_file(arguments.out + "/explain.json", json_text(explanation));
    fmt::print("{}", arguments.json ? json_text(explanation) : explanation_text(base, explanation));
    return 0;
}

}  // namespace dlavp::platform
