#include <algorithm>
#include <cmath>
#include <map>

#include "dlavp/platform/report/chart.h"
#include "dlavp/platform/report/page.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/regress/history.h"
#include "dlavp/platform/studies/regress/snapshot.h"
#include "dlavp/support/error.h"
#include "dlavp/support/files.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using Trend = std::vector<const HistoryEntry*>;

Json trend_value(const HistoryEntry* entry, const std::string& field) {
    const Json value = entry->fields.value(field, Json());
    return value.is_number() ? value : Json();
}

std::vector<double> trend_values(const Trend& trend, const std::string& field) {
    std::vector<double> values;
    for (const HistoryEntry* entry : trend) {
        if (!trend_value(entry, field).is_null()) values.push_back(trend_value(entry, field));
    }
    return values;
}

/// The last column is a plot on its side, from the lowest value to the highest.
Table trend_table(const Trend& trend, const std::string& field) {
    constexpr double plot_width = 24;
    const Axis axis = Axis::around("", trend_values(trend, field));
    Table table({"commit", "recorded", "verdict", field, "change", ""});
    Json previous;
    for (const HistoryEntry* entry : trend) {
        const Json value = trend_value(entry, field);
        const double share = value.is_null() ? 0 : (value.get<double>() - axis.low) / (axis.high - axis.low);
        table.add({entry->commit, entry->recorded, entry->passed ? "passed" : "failed", readable_text(value),
                   change_text(previous, value),
                   value.is_null() ? "" : std::string(std::lround(plot_width * share), '.') + "o"});
        if (!value.is_null()) previous = value;
    }
    return table;
}

Json trend_data(const Trend& trend, const std::string& field) {
    Json runs = Json::array();
    for (const HistoryEntry* entry : trend) runs.push_back({entry->commit, entry->passed, trend_value(entry, field)});
    return runs;
}

void check_trend_field(const std::vector<HistoryEntry>& entries, const HistoryArguments& arguments) {
    std::vector<std::string> names;
    for (const HistoryEntry& entry : entries) {
        if (entry.fields.contains(arguments.field)) return;
        if (!names.empty()) continue;
        for (const auto& field : entry.fields.items()) names.push_back(field.key());
    }
    if (!names.empty())
        refuse(arguments.database, "no run has the field '{}'; {}", arguments.field, suggest(arguments.field, names));
}

}  // namespace

int history_command(const HistoryArguments& arguments) {
    const std::vector<HistoryEntry> entries = History(arguments.database, false).entries();
    check_trend_field(entries, arguments);
    std::map<std::string, Trend> trends;
    Json runs = Json::array();
    for (const HistoryEntry& entry : entries) {
        trends[entry.scenario].push_back(&entry);
        runs.push_back({{"commit", entry.commit},
                        {"scenario", entry.scenario},
                        {"passed", entry.passed},
                        {"recorded", entry.recorded},
                        {"fields", entry.fields}});
    }
    std::string sections;
    Json plots = Json::array();
    for (const auto& [scenario, trend] : trends) {
        const Table table = trend_table(trend, arguments.field);
        if (!arguments.json && (!arguments.quiet || arguments.page.empty()))
            fmt::print("{}\n{}\n", printable(scenario), table.text());
        sections += html_section(scenario, "", html_slot(fmt::format("trend-{}", plots.size())) + table.html());
        plots.push_back(trend_data(trend, arguments.field));
    }
    if (arguments.json) fmt::print("{}", json_text({{"version", result_version}, {"runs", runs}}));
    refuse_to_overwrite(arguments.page, arguments.database);
    if (!arguments.page.empty()) {
        write_file(arguments.page, html_page(PageKind::history, arguments.field + " over time", sections,
                                             object_of({{"field", arguments.field}, {"trends", std::move(plots)}})));
    }
    return 0;
}

}  // namespace dlavp::platform
