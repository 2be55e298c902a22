#include "dlavp/platform/report/report.h"

#include <algorithm>

#include "dlavp/platform/report/chart.h"
#include "dlavp/platform/report/figures.h"
#include "dlavp/platform/report/summary.h"
#include "dlavp/platform/result/time_shares.h"
#include "dlavp/support/error.h"
#include "dlavp/support/json/json.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

std::string summary_list(const Result& result) {
    const Hardware& hardware = result.platform;
    std::vector<Headline> lines = headlines(result);
    lines.insert(lines.begin(), {"platform", fmt::format("{} × {} at {:g} MHz, {} MACs; mode {}", hardware.cores,
                                                         hardware.config_name(), hardware.clock / 1e6,
                                                         with_commas(hardware.cores * hardware.config.macs()),
                                                         mode_names.at(static_cast<std::size_t>(result.mode)))});
    for (const std::string& sentence : missed_expectations(result.expectations)) lines.push_back({"failed", sentence});
    for (const std::string& warning : result.warnings) lines.push_back({"warning", warning});
    std::string list = "<dl>\n";
    for (const auto& [topic, phrase] : lines)
        list += fmt::format("<dt>{}<dd>{}\n", escape_markup(topic), escape_markup(phrase));
    return list + "</dl>\n";
}

std::string critical_path_table(const Result& result, const DependenceGraph& graph) {
    constexpr std::size_t most_rows = 15;
    std::map<std::string, std::uint64_t> cycles;
    for (const DependenceGraph::Step& step : graph.critical_path) cycles[graph.name_of(step)] += step.end - step.start;
    std::vector<std::pair<std::string, std::uint64_t>> ranked(cycles.begin(), cycles.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
    ranked.resize(std::min(ranked.size(), most_rows));
    Table table({"operation", "cycles", "share"});
    for (const auto& [name, length] : ranked) {
        table.add({name, with_commas(length), fmt::format("{:.1f}%", 100 * share_of(length, result.cycles.total))});
    }
    return table.html();
}

std::string flow_table(const DependenceGraph& graph) {
    Table table({"from", "to", "bytes"});
    for (const auto& [ends, bytes] : graph.flows) table.add({ends.first, ends.second, with_commas(bytes)});
    return table.html();
}

std::string timing_sections(const Result& result, const DependenceGraph& graph) {
    return html_section("Timeline",
                        "What each engine did during the first inference. Rest the pointer on a bar for its name.",
                        timeline_figure(result, graph) + time_shares_figure(result)) +
           html_section("Stalls", "Where each layer's cycles went.", stalls_figure(result)) +
           html_section("Roofline",
                        "Layers under the slope are bound by memory, those under the roof by the MAC array. Only the "
                        "network's own multiply-adds count.",
                        roofline_figure(result)) +
           html_section("Bandwidth", "Each layer's traffic, spread evenly over its length.", bandwidth_figure(result)) +
           html_section("Memory map", "Each buffer, from when it is written until its last reader ends.",
                        memory_map_figure(result, graph)) +
           html_section("Critical path", "Its longest parts. graph.json has the whole path and each operation's slack.",
                        critical_path_table(result, graph)) +
           html_section("Data flow", "Bytes between components.", flow_table(graph)) +
           html_section("Layers", "Hardware layers that compute the same nodes are added up.",
                        layer_table(result, SIZE_MAX).html());
}

}  // namespace

std::string report_page(const std::string& title, const Result& result) {
    std::string body = summary_list(result);
    if (result.learning) body += learning_sections(*result.learning);
    if (result.graph) body += timing_sections(result, *result.graph);
    if (result.accuracy && result.accuracy->layers) {
        body +=
            html_section("Accuracy by layer",
                         "On the first sample. Isolated is the layer's own error; accumulated includes all before it.",
                         layer_accuracy_figure(*result.accuracy->layers));
    }
    if (result.fallbacks && !result.fallbacks->empty()) {
        Table table({"node", "operator", "reason"});
        for (const auto& [node, operator_name, reason] : *result.fallbacks) table.add({node, operator_name, reason});
        body += html_section("On the host", "Nodes that the accelerator could not take.", table.html());
    }
    Table settings({"key", "value"});
    for (const auto& [key, value] : result.scenario) settings.add({key, exact_text(parse_json(value.text))});
    return html_page(title, body + html_section("Scenario", "Run by dlavp " + result.dlavp + ".", settings.html()));
}

}  // namespace dlavp::platform
