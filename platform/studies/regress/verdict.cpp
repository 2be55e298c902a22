#include "dlavp/platform/studies/regress/verdict.h"

#include <fmt/core.h>

#include <algorithm>

#include "dlavp/platform/studies/regress/snapshot.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr std::size_t most_moved_layers = 12;
constexpr const char* markdown_start = "## dlavp regress: ";
constexpr const char* junit_start =
    "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n<testsuite name=\"dlavp regress\"";

bool has_failed(const Verdict& verdict) { return !verdict.failures.empty(); }

std::vector<std::string> sentences_of(const Verdict& verdict) {
    std::vector<std::string> sentences = verdict.failures;
    sentences.insert(sentences.end(), verdict.notes.begin(), verdict.notes.end());
    if (!verdict.changes.empty()) sentences.insert(sentences.begin(), verdict.changes);
    return sentences;
}

std::vector<std::string> detail_lines(const Verdict& verdict) {
    std::string text;
    for (const std::string& sentence : sentences_of(verdict)) text += sentence + "\n";
    if (!verdict.moved.empty()) text += moved_layers_table(verdict.moved, most_moved_layers).text();
    std::vector<std::string> lines = split(text, '\n');
    lines.pop_back();
    return lines;
}

std::string tally_text(const std::vector<Verdict>& verdicts) {
    const auto failed = std::ranges::count_if(verdicts, has_failed);
    return fmt::format("{} passed, {} failed", std::ssize(verdicts) - failed, failed);
}

}  // namespace

std::string verdicts_text(const std::vector<Verdict>& verdicts, bool failures_only) {
    std::string text;
    for (const Verdict& verdict : verdicts) {
        if (failures_only && !has_failed(verdict)) continue;
        text += fmt::format("{}  {}\n", has_failed(verdict) ? "FAIL" : "ok  ", verdict.name);
        for (const std::string& line : detail_lines(verdict)) text += "      " + printable(line) + "\n";
    }
    return failures_only ? text : text + tally_text(verdicts) + "\n";
}

std::string verdicts_markdown(const std::vector<Verdict>& verdicts) {
    Table overview({"scenario", "verdict", "cycles", "top-1"});
    std::string details;
    for (const Verdict& verdict : verdicts) {
        const Result result = verdict.result.value_or(Result{});
        const std::optional<double> top1 = result.accuracy.value_or(Accuracy{}).top1;
        overview.add({verdict.name, has_failed(verdict) ? "failed" : "passed",
                      result.timed ? with_commas(result.cycles.total) : "", top1 ? readable_number(*top1) : ""});
        if (sentences_of(verdict).empty()) continue;
        details += fmt::format("\n### {}\n\n", escape_markdown(verdict.name));
        for (const std::string& sentence : sentences_of(verdict)) details += "- " + escape_markdown(sentence) + "\n";
        if (!verdict.moved.empty()) details += "\n" + moved_layers_table(verdict.moved, most_moved_layers).markdown();
    }
    return markdown_start + fmt::format("{}\n\n{}{}", tally_text(verdicts), overview.markdown(), details);
}

std::string verdicts_junit(const std::vector<Verdict>& verdicts) {
    std::string text = junit_start + fmt::format(" tests=\"{}\" failures=\"{}\" errors=\"0\">\n", verdicts.size(),
                                                 std::ranges::count_if(verdicts, has_failed));
    for (const Verdict& verdict : verdicts) {
        std::string details;
        for (const std::string& line : detail_lines(verdict)) details += escape_markup(line) + "\n";
        const double seconds = verdict.result ? verdict.result->wall.compile_s + verdict.result->wall.simulate_s : 0;
        text += fmt::format("<testcase classname=\"dlavp\" name=\"{}\" time=\"{:.3f}\">", escape_markup(verdict.name),
                            seconds);
        if (has_failed(verdict)) {
            text +=
                fmt::format("<failure message=\"{}\">{}</failure>", escape_markup(verdict.failures.front()), details);
        }
        text += "</testcase>\n";
    }
    return text + "</testsuite>\n</testsuites>\n";
}

bool is_junit_report(const std::string& text) { return text.starts_with(junit_start); }
bool is_markdown_report(const std::string& text) { return text.starts_with(markdown_start); }

Json verdicts_json(const std::vector<Verdict>& verdicts) {
    Json scenarios = Json::array();
    for (const Verdict& verdict : verdicts) {
        scenarios.push_back({{"name", verdict.name},
                             {"passed", !has_failed(verdict)},
                             {"changes", verdict.changes},
                             {"failures", verdict.failures},
                             {"notes", verdict.notes},
                             {"moved_layers", moved_layers_json(verdict.moved)}});
    }
    return {
        {"version", result_version}, {"passed", std::ranges::none_of(verdicts, has_failed)}, {"scenarios", scenarios}};
}

}  // namespace dlavp::platform
