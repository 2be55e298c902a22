#include "dlavp/platform/report/report.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "dlavp/platform/report/chart.h"
#include "dlavp/platform/report/figures.h"
#include "dlavp/platform/report/learning_figures.h"
#include "dlavp/platform/result/expectations.h"
#include "dlavp/platform/result/summary.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

std::string summary_list(const Json& result) {
    const auto text = [&](const char* name) { return readable_text(*find_field(result, name)); };
    std::vector<std::pair<std::string, std::string>> lines = headlines(result);
    lines.insert(lines.begin(), {"platform", fmt::format("{} × {} at {:g} MHz, {} MACs; mode {}",
                                                         text("platform.nvdla.cores"), text("platform.nvdla.config"),
                                                         number_at(result, "platform.nvdla.clock") / 1e6,
                                                         text("platform.macs"), text("mode"))});
    for (const std::string& sentence : missed_expectations(result)) lines.emplace_back("failed", sentence);
    for (const Json& warning : result.at("warnings")) lines.emplace_back("warning", warning);
    std::string list = "<dl>\n";
    for (const auto& [topic, phrase] : lines)
        list += fmt::format("<dt>{}<dd>{}\n", escape_markup(topic), escape_markup(phrase));
    return list + "</dl>\n";
}

std::string critical_path_table(const Json& graph) {
    constexpr std::size_t most_rows = 15;
    std::map<std::string, double> cycles;
    for (const Json& step : graph.at("critical_path").at("steps")) {
        cycles[step.at("name")] += number_at(step, "end") - number_at(step, "start");
    }
    std::vector<std::pair<std::string, double>> ranked(cycles.begin(), cycles.end());
    std::ranges::stable_sort(ranked, std::greater(), [](const auto& entry) { return entry.second; });
    ranked.resize(std::min(ranked.size(), most_rows));
    Table table({"operation", "cycles", "share"});
    for (const auto& [name, length] : ranked) {
        table.add({name, readable_text(length),
                   fmt::format("{:.1f}%", 100 * length / number_at(graph, "critical_path.cycles"))});
    }
    return table.html();
}

std::string table_of(const Json& entries, const std::vector<std::string>& columns) {
    Table table(columns);
    for (const Json& entry : entries) {
        std::vector<std::string> row(columns.size());
        std::ranges::transform(columns, row.begin(),
                               [&](const std::string& column) { return readable_text(entry.at(column)); });
        table.add(row);
    }
    return table.html();
}

std::string timing_sections(const Json& result, const Json& graph) {
    return html_section("Timeline",
                        "What each engine did during the first inference. Rest the pointer on a bar for its name.",
                        timeline_figure(result, graph) + time_shares_figure(result)) +
           html_section("Stalls", "Where each layer's cycles went.", stalls_figure(result)) +
           html_section("Roofline",
                        "Layers under the slope are bound by memory, those under the roof by the MAC array.",
                        roofline_figure(result)) +
           html_section("Bandwidth", "Each layer's traffic, spread evenly over its length.", bandwidth_figure(result)) +
           html_section("Memory map", "Each buffer, from when it is written until its last reader ends.",
                        memory_map_figure(result, graph)) +
           html_section("Critical path", "Its longest parts. graph.json has the whole path and each operation's slack.",
                        critical_path_table(graph)) +
           html_section("Data flow", "Bytes between components.",
                        table_of(graph.at("flows"), {"from", "to", "bytes"})) +
           html_section("Layers", "Hardware layers that compute the same nodes are added up.",
                        layer_table(result, SIZE_MAX).html());
}

}  // namespace

std::string report_page(const std::string& title, const Json& result, const Json& graph) {
    std::string body = summary_list(result);
    if (result.contains("learning")) body += learning_sections(result["learning"]);
    if (!graph.is_null()) body += timing_sections(result, graph);
    if (const Json* layers = find_field(result, "accuracy.layers")) {
        body +=
            html_section("Accuracy by layer",
                         "On the first sample. Isolated is the layer's own error; accumulated includes all before it.",
                         layer_accuracy_figure(*layers));
    }
    if (!result.value("fallbacks", Json()).empty()) {
        body += html_section("On the host", "Nodes that the accelerator could not take.",
                             table_of(result["fallbacks"], {"node", "operator", "reason"}));
    }
    Table settings({"key", "value"});
    for (const auto& setting : result.at("scenario").items())
        settings.add({setting.key(), exact_text(setting.value())});
    return html_page(title, body + html_section("Scenario", "Run by dlavp " + exact_text(result.at("dlavp")) + ".",
                                                settings.html()));
}

}  // namespace dlavp::platform
