#include <algorithm>
#include <cmath>

#include "dlavp/platform/report/summary.h"
#include "dlavp/platform/result/result_json.h"
#include "dlavp/platform/result/time_shares.h"
#include "dlavp/platform/run/run.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/explain/what_ifs.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// A gain below this share of the cycles is not worth the name of a bottleneck.
constexpr double least_bottleneck = 0.02;

struct Finding {
    WhatIf change{};
    double saved = 0;
    std::string obstacle{};  ///< This says why it could not be tried.
    bool estimated = false;
};

/// Each run is the scenario with the keys that are printed. Only the first inference counts, so frames need no rate.
Scenario timing_scenario(Settings settings, const WhatIf& change = {}) {
    settings.set("mode=timing");
    for (const auto& [key, value] : change.keys) settings.set(fmt::format("{}={}", key, value));
    Scenario scenario = read_scenario(settings);
    scenario.expectations.clear();
    scenario.sweep = {};
    for (WorkloadSpec& workload : scenario.workloads) {
        // With a single sample, the cores would share the inference.
        if (workload.rate > 0 && workload.inputs.empty() && !workload.limit) workload.limit = 2;
        workload.rate = 0;
    }
    return scenario;
}

/// Most NVDLAs cannot have wider ports without a larger array. A layer then gains at most its waits for memory, and
/// only as far as it keeps a port busy for more than half its time.
double gain_from_wider_ports(const Result& result) {
    double saved = 0;
    for (const LayerRecord& layer : result.layers) {
        const double beats = most_beats(layer, result.platform.config.bus_bytes());
        saved += std::clamp<double>(beats - share_of(active_cycles(layer), 2), 0, stalled(layer, memory_stalls));
    }
    return std::round(std::min(saved, share_of(result.cycles.accelerator, 2)));
}

std::vector<Finding> try_changes(const Scenario& scenario, const Result& base, const RunArguments& arguments,
                                 const RunOptions& options) {
    std::vector<Finding> findings;
    std::vector<std::pair<std::size_t, Scenario>> possible;
    for (const WhatIf& change : what_ifs(scenario.soc)) {
        Finding& finding = findings.emplace_back(Finding{change});
        try {
            Scenario changed = timing_scenario(scenario.settings, change);
            if (changed.soc.config != scenario.soc.config && !scenario.workloads.front().loadable.empty()) {
                throw InputError("a loadable is compiled for one NVDLA, so give the model");
            }
            possible.emplace_back(findings.size() - 1, std::move(changed));
        } catch (const InputError& error) {
            finding = change.widens_ports ? Finding{change, gain_from_wider_ports(base), "", true}
                                          : Finding{change, 0, error.diagnostic.sentence()};
        }
    }
    const ProgressCounter counter(progress_bar(!arguments.quiet), "trying", possible.size());
    const auto run_changed = [&](std::size_t i) {
        return to_message(run(possible[i].second, {.detail = Detail::totals, .files = options.files}).cycles.total);
    };
    run_in_children(possible.size(), {arguments.jobs}, run_changed, [&](std::size_t i, const ChildOutcome& outcome) {
        Finding& finding = findings[possible[i].first];
        if (outcome.kind == ChildOutcome::Kind::returned) {
            finding.saved =
                static_cast<double>(base.cycles.total) - static_cast<double>(from_message<std::uint64_t>(outcome.text));
        } else {
            finding.obstacle = outcome.reason();
        }
        counter.advance();
    });
    return findings;
}

/// Keeps the best way to improve each resource, with the largest gain first.
std::vector<Finding> rank_findings(std::vector<Finding> findings) {
    std::ranges::stable_sort(findings, {}, [](const Finding& f) { return std::pair(!f.obstacle.empty(), -f.saved); });
    std::vector<Finding> ranked;
    for (const Finding& finding : findings) {
        const auto same_resource = [&](const Finding& other) {
            return other.change.resource == finding.change.resource;
        };
        if (std::ranges::none_of(ranked, same_resource)) ranked.push_back(finding);
    }
    return ranked;
}

std::string finding_sentence(const Finding& finding, double total) {
    std::string subject = finding.change.subject + " (";
    for (const auto& [key, value] : finding.change.keys) subject += fmt::format("--set {}={} ", key, value);
    subject.back() = ')';
    if (!finding.obstacle.empty()) return fmt::format("{} cannot be tried: {}.", subject, finding.obstacle);
    if (finding.saved <= 0) return subject + " would gain nothing.";
    return fmt::format("{} would save {}{} cycles ({:.1f}%){}.", subject, finding.estimated ? "about " : "",
                       readable_number(finding.saved), 100 * finding.saved / total,
                       finding.estimated ? ", going by the stalls; it cannot be run" : "");
}

bool has_bottleneck(const Result& base, const std::vector<Finding>& findings) {
    return share_of(findings.front().saved, base.cycles.total) >= least_bottleneck;
}

std::string explanation_text(const Result& base, const std::vector<Finding>& findings) {
    const auto share = [&](std::uint64_t cycles) { return 100 * share_of(cycles, base.cycles.total); };
    std::string text = fmt::format(
        "{}\nOne inference takes {} cycles: {:.0f}% computing alone, {:.0f}% moving data alone, {:.0f}% both and "
        "{:.0f}% idle.\n\n",
        has_bottleneck(base, findings) ? "The bottleneck is " + findings.front().change.resource + "."
                                       : "No single resource is the bottleneck.",
        with_commas(base.cycles.total), share(base.time.computation), share(base.time.communication),
        share(base.time.both), share(base.time.idle));
    int rank = 0;
    for (const Finding& finding : findings)
        text +=
            fmt::format("{}. {}: {}\n", ++rank, finding.change.resource, finding_sentence(finding, base.cycles.total));
    return text + "\nThe longest layers:\n" + layer_table(base, 6).text();
}

std::string explanation_json(const Result& base, const std::vector<Finding>& findings) {
    Json resources = Json::array();
    for (const Finding& finding : findings) {
        Json keys = Json::object();
        for (const auto& [key, value] : finding.change.keys) keys[key] = value;
        resources.push_back(
            object_of({{"resource", finding.change.resource},
                       {"saved_cycles", finding.obstacle.empty() ? Json(std::llround(finding.saved)) : Json()},
                       {"estimated", finding.estimated},
                       {"set", keys},
                       {"sentence", finding_sentence(finding, base.cycles.total)}}));
    }
    const Json bottleneck = has_bottleneck(base, findings) ? Json(findings.front().change.resource) : Json();
    return json_text(object_of({{"version", result_version},
                                {"cycles", base.cycles.total},
                                {"bottleneck", bottleneck},
                                {"resources", resources}}));
}

}  // namespace

int explain_command(const RunArguments& arguments) {
    constexpr const char* file = "explain.json";
    const Scenario scenario = timing_scenario(load_settings(arguments.scenario, arguments.assignments));
    std::optional<OutputFolder> folder;
    if (!arguments.out.empty()) {
        folder.emplace(arguments.out, "explain");
        folder->adopt_by_mark(file, "\n   \"saved_cycles\": ");
        folder->claim(file);
    }
    const RunOptions options{.jobs = arguments.jobs, .progress = progress_bar(!arguments.quiet)};
    const Result base = run(scenario, options);
    const std::vector<Finding> findings = rank_findings(try_changes(scenario, base, arguments, options));
    if (folder) {
        folder->write(file, explanation_json(base, findings));
        folder->commit();
    }
    fmt::print("{}", arguments.json ? explanation_json(base, findings) : explanation_text(base, findings));
    return 0;
}

}  // namespace dlavp::platform
