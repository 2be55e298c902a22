#include "dlavp/platform/studies/sweep/sweep_output.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "dlavp/platform/report/chart.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using Names = std::vector<std::string>;

/// Adds the names that the rows have in `member`, in the order of their first appearance.
Names with_names_of(Names names, const SweepOutcome& outcome, Json SweepRow::*member) {
    std::set<std::string> seen(names.begin(), names.end());
    for (const SweepRow& row : outcome.rows) {
        for (const auto& item : (row.*member).items()) {
            if (seen.insert(item.key()).second) names.push_back(item.key());
        }
    }
    return names;
}

Json row_state(const SweepRow& row) {
    return {{"status", point_status_names.at(static_cast<std::size_t>(row.status))},
            {"feasible", row.feasible()},
            {"pareto", row.pareto},
            {"reason", row.reason},
            {"result", row.file}};
}

Table table_of_rows(const Names& columns, const std::vector<const SweepRow*>& rows, std::string (*text)(const Json&)) {
    Table table(columns);
    for (const SweepRow* row : rows) {
        const Json state = row_state(*row);
        Names cells;
        for (const std::string& column : columns) {
            const Json& source = row->keys.contains(column) ? row->keys : state.contains(column) ? state : row->fields;
            cells.push_back(source.contains(column) ? text(source[column]) : "");
        }
        table.add(cells);
    }
    return table;
}

std::vector<const SweepRow*> rows_where(const SweepOutcome& outcome,
                                        const std::function<bool(const SweepRow&)>& wanted) {
    std::vector<const SweepRow*> rows;
    for (const SweepRow& row : outcome.rows) {
        if (wanted(row)) rows.push_back(&row);
    }
    return rows;
}

Names brief_columns(const SweepOutcome& outcome, const Names& last) {
    Names columns = with_names_of({}, outcome, &SweepRow::keys);
    for (const Objective& objective : outcome.objectives) columns.push_back(objective.field);
    columns.insert(columns.end(), last.begin(), last.end());
    return columns;
}

std::vector<const SweepRow*> pareto_front(const SweepOutcome& outcome) {
    std::vector<const SweepRow*> front = rows_where(outcome, &SweepRow::pareto);
    std::ranges::stable_sort(front, {}, &SweepRow::costs);
    return front;
}

std::string point_text(const SweepRow& row) {
    Names parts;
    for (const auto& key : row.keys.items()) parts.push_back(key.key() + "=" + exact_text(key.value()));
    return printable(join(parts, " "));
}

std::string verdict_text(const SweepOutcome& outcome) {
    if (outcome.best == nullptr) return "no point could be run";
    if (outcome.best->feasible()) return "best: " + point_text(*outcome.best);
    return fmt::format("no point is feasible; the nearest miss is {}, where {}", point_text(*outcome.best),
                       outcome.best->reason);
}

std::string counts_text(const SweepOutcome& outcome) {
    const std::size_t finished = rows_where(outcome, &SweepRow::finished).size();
    return fmt::format("{} points: {} finished ({} reused), {} feasible, {} failed", outcome.rows.size(), finished,
                       outcome.reused, rows_where(outcome, &SweepRow::feasible).size(), outcome.rows.size() - finished);
}

std::string pareto_chart(const SweepOutcome& outcome, const std::string& across, const std::string& up) {
    const std::vector<const SweepRow*> rows = rows_where(outcome, &SweepRow::finished);
    const auto at = [&](const SweepRow* row) {
        return Point{row->fields.value(across, static_cast<double>(row - outcome.rows.data())),
                     row->fields.value(up, 0.0)};
    };
    std::vector<double> xs;
    std::vector<double> ys;
    for (const SweepRow* row : rows) {
        xs.push_back(at(row).x);
        ys.push_back(at(row).y);
    }
    Chart chart(Axis::around(across, xs), Axis::around(up, ys), 400);
    const std::array colours{series_colour(9), series_colour(0), series_colour(3)};
    chart.legend("on the Pareto front", colours[2]);
    chart.legend("feasible", colours[1]);
    chart.legend("misses an expectation", colours[0]);
    std::vector<Point> front;
    for (const SweepRow* row : pareto_front(outcome)) front.push_back(at(row));
    if (outcome.objectives.size() == 2) chart.line(front, colours[2]);
    for (std::size_t rank = 0; rank < colours.size(); ++rank) {
        for (const SweepRow* row : rows) {
            if (std::size_t{row->feasible()} + row->pareto == rank) chart.dot(at(row), colours[rank], point_text(*row));
        }
    }
    return chart.svg();
}

bool any_row(const SweepRow&) { return true; }

}  // namespace

std::string sweep_csv(const SweepOutcome& outcome) {
    Names columns = with_names_of({}, outcome, &SweepRow::keys);
    columns.insert(columns.end(), {"status", "feasible", "pareto", "reason", "result"});
    return table_of_rows(with_names_of(columns, outcome, &SweepRow::fields), rows_where(outcome, any_row), exact_text)
        .csv();
}

std::string sweep_page(const SweepOutcome& outcome) {
    const std::vector<Objective>& objectives = outcome.objectives;
    std::string charts = objectives.size() == 1 ? pareto_chart(outcome, "point", objectives[0].field) : "";
    for (std::size_t i = 1; i < objectives.size(); ++i)
        charts += pareto_chart(outcome, objectives[0].field, objectives[i].field);
    return html_page(
        outcome.title,
        html_section("Pareto front", verdict_text(outcome),
                     charts + table_of_rows(brief_columns(outcome, {}), pareto_front(outcome), readable_text).html()) +
            html_section(
                "All points", counts_text(outcome),
                table_of_rows(brief_columns(outcome, {"status", "reason"}), rows_where(outcome, any_row), readable_text)
                    .html()));
}

std::string sweep_text(const SweepOutcome& outcome) {
    constexpr std::size_t most_rows = 30;
    const bool whole = outcome.rows.size() <= most_rows;
    std::vector<const SweepRow*> rows = whole ? rows_where(outcome, any_row) : pareto_front(outcome);
    rows.resize(std::min(rows.size(), most_rows));
    const Table table = table_of_rows(brief_columns(outcome, {"status", "feasible", "pareto"}), rows, readable_text);
    std::string text = table.empty() ? "" : table.text() + "\n";
    text += counts_text(outcome) + "\n";
    const auto failed = std::ranges::find_if_not(outcome.rows, &SweepRow::finished);
    if (failed != outcome.rows.end())
        text += fmt::format("first failure: {}: {}\n", point_text(*failed), failed->reason);
    return text + verdict_text(outcome) + "\n";
}

Json sweep_json(const SweepOutcome& outcome) {
    Json points = Json::array();
    for (const SweepRow& row : outcome.rows) {
        Json& point = points.emplace_back(row_state(row));
        point["keys"] = row.keys;
        point["fields"] = row.fields;
    }
    const Json best = outcome.best != nullptr ? Json(outcome.best - outcome.rows.data()) : Json();
    return {{"version", result_version}, {"reused", outcome.reused}, {"best", best}, {"points", points}};
}

}  // namespace dlavp::platform
