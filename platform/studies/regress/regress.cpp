#include <algorithm>
#include <filesystem>

#include "dlavp/platform/report/summary.h"
#include "dlavp/platform/run/run.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/regress/baseline.h"
#include "dlavp/platform/studies/regress/history.h"
#include "dlavp/platform/studies/regress/tolerance.h"
#include "dlavp/platform/studies/regress/verdict.h"
#include "dlavp/support/other_programs.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// Runs each in a process of its own, so that none can stop the others.
std::vector<Verdict> run_scenarios(const RegressArguments& arguments) {
    const std::size_t count = arguments.scenarios.size();
    std::vector<Verdict> verdicts(count);
    const ProgressCounter counter(progress_bar(!arguments.quiet), "running", count);
    const auto run_one = [&](std::size_t i) {
        const Scenario scenario = read_scenario(load_settings(arguments.scenarios[i], arguments.assignments));
        return json_line(
            to_json(run(scenario, {.jobs = std::max<unsigned>(arguments.jobs / count, 1), .keep_outputs = false})));
    };
    run_in_children(count, {arguments.jobs}, run_one, [&](std::size_t i, const ChildOutcome& outcome) {
        Verdict& verdict = verdicts[i];
        verdict.name = baseline_name(arguments.baseline, arguments.scenarios[i]);
        if (outcome.kind == ChildOutcome::Kind::returned)
            verdict.result = from_json<Result>(parse_json(outcome.text), verdict.name);
        verdict.failures =
            verdict.result ? missed_expectations(verdict.result->expectations) : std::vector{outcome.text};
        counter.advance();
    });
    return verdicts;
}

std::string difference_sentence(const std::string& field, const Json& before, const Json& after) {
    if (before.is_null()) return field + " is not in the baseline";
    if (after.is_null()) return field + " is no longer measured";
    if (before.is_string())
        return fmt::format("the {} differ: their checksum went from {} to {}", field, exact_text(before),
                           exact_text(after));
    return fmt::format("{} went from {} to {}, {}", field, readable_text(before), readable_text(after),
                       change_text(before, after));
}

Values gated_fields(const Snapshot& snapshot, const Tolerances& tolerances) {
    Values gated = snapshot.gated;
    for (const auto& field : snapshot.other_fields.value_or(Values{})) {
        if (tolerances.requests(field.first)) gated.insert(field);
    }
    return gated;
}

void compare_with_baseline(Verdict& verdict, const Snapshot& before, Snapshot after, const Tolerances& tolerances,
                           bool updating) {
    if (!before.other_fields) {
        // Version 1 kept no time. Its cycles stand for that, unless a key may have moved the clock from its default.
        const bool timed =
            std::erase_if(after.gated, [](const auto& field) { return field.first.ends_with("latency_ms"); }) > 0;
        const bool other_keys = value_at(before.inputs, "scenario") != value_at(after.inputs, "scenario");
        const bool other_clock = verdict.result && verdict.result->platform.clock != bus::Clock{}.hertz();
        if (timed && other_keys && !updating) {
            (other_clock && !tolerances.allow_any_time() ? verdict.failures : verdict.notes)
                .emplace_back("this entry has no time, and the clock may have changed; store it again with --update");
        }
    }
    verdict.changes = changed_inputs(before, after);
    verdict.moved = moved_layers(before, after);
    const Values old_values = gated_fields(before, tolerances);
    const Values new_values = gated_fields(after, tolerances);
    std::vector<std::string> fields = differing_names(old_values, new_values);
    std::stable_partition(fields.begin(), fields.end(),
                          [](const std::string& field) { return field == "cycles.total"; });
    for (const std::string& field : fields) {
        const bool accepted = updating || tolerances.allows(field, old_values, new_values);
        (accepted ? verdict.notes : verdict.failures)
            .push_back(difference_sentence(field, value_at(old_values, field), value_at(new_values, field)));
    }
    for (const std::string& field : tolerances.unmatched(new_values))
        verdict.failures.push_back(field + " cannot be gated, because this run has no such figure");
}

std::string commit_for(const RegressArguments& arguments) {
    if (!arguments.commit.empty()) return arguments.commit;
    const std::string folder = std::filesystem::absolute(arguments.scenarios.front()).parent_path();
    const ProgramOutput head = run_program({"git", "-C", folder, "rev-parse", "--verify", "HEAD"}, false);
    if (head.status != 0) refuse("--history", "git knows no commit for {}; name one with --commit", folder);
    return std::string(trim(head.text));
}

std::vector<HistoryEntry> history_entries(const std::vector<Verdict>& verdicts, const std::string& commit) {
    std::vector<HistoryEntry> entries;
    for (const Verdict& verdict : verdicts) {
        entries.push_back({commit, verdict.name, verdict.failures.empty()});
        if (verdict.result) entries.back().fields = scalar_fields(to_json(*verdict.result));
    }
    return entries;
}

/// An earlier report must not stand for this run if this one stops early. Any other file stays until it is replaced.
void remove_earlier_report(const RegressArguments& arguments, const std::string& path,
                           bool (*is_report)(const std::string&)) {
    for (const std::string& input : arguments.scenarios) refuse_to_overwrite(path, input);
    for (const std::string& input : {arguments.baseline, arguments.history}) refuse_to_overwrite(path, input);
    std::error_code absent;
    if (std::filesystem::is_regular_file(std::filesystem::symlink_status(path, absent)) && is_report(read_text(path)))
        std::filesystem::remove(path, absent);
}

}  // namespace

int regress_command(const RegressArguments& arguments) {
    remove_earlier_report(arguments, arguments.junit, is_junit_report);
    remove_earlier_report(arguments, arguments.markdown, is_markdown_report);
    const Tolerances tolerances(arguments.tolerances);
    const bool fresh = arguments.update && !std::filesystem::exists(arguments.baseline);
    const Baseline baseline = fresh ? Baseline{} : read_baseline(arguments.baseline);
    const std::string commit = arguments.history.empty() ? "" : commit_for(arguments);
    if (!arguments.history.empty()) static_cast<void>(History(arguments.history, true));

    std::vector<Verdict> verdicts = run_scenarios(arguments);
    Baseline passed;
    for (Verdict& verdict : verdicts) {
        if (!verdict.result) continue;
        const Snapshot snapshot = snapshot_of(*verdict.result);
        if (const auto entry = baseline.find(verdict.name); entry != baseline.end()) {
            compare_with_baseline(verdict, entry->second, snapshot, tolerances, arguments.update);
        } else if (!arguments.update) {
            verdict.failures.emplace_back("the baseline has no entry for this scenario; add one with --update");
        }
        if (verdict.failures.empty()) passed[verdict.name] = snapshot;
    }

    fmt::print("{}", arguments.json ? json_text(verdicts_json(verdicts)) : verdicts_text(verdicts, arguments.quiet));
    if (arguments.update && !passed.empty()) {
        update_baseline(arguments.baseline, passed);
        if (!arguments.quiet)
            fmt::print(stderr, "stored {} of {} in {}\n", passed.size(), verdicts.size(), arguments.baseline);
    }
    if (!arguments.history.empty()) History(arguments.history, true).append(history_entries(verdicts, commit));
    if (!arguments.junit.empty()) write_file(arguments.junit, verdicts_junit(verdicts));
    if (!arguments.markdown.empty()) write_file(arguments.markdown, verdicts_markdown(verdicts));
    return std::ranges::all_of(verdicts, [](const Verdict& verdict) { return verdict.failures.empty(); }) ? 0 : 1;
}

}  // namespace dlavp::platform
