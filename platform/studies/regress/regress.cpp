#include <filesystem>

#include "dlavp/platform/result/expectations.h"
#include "dlavp/platform/run/run.h"
#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/regress/baseline.h"
#include "dlavp/platform/studies/regress/history.h"
#include "dlavp/platform/studies/regress/snapshot.h"
#include "dlavp/platform/studies/regress/tolerance.h"
#include "dlavp/platform/studies/regress/verdict.h"
#include "dlavp/support/error.h"
#include "dlavp/support/other_programs.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/progress.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// Each in a process of its own, so that none can stop the others.
std::vector<Verdict> run_scenarios(const RegressArguments& arguments) {
    const std::size_t count = arguments.scenarios.size();
    std::vector<Verdict> verdicts(count);
    const ProgressBar bar(!arguments.quiet, "running", count);
    const auto run_one = [&](std::size_t i) {
        FileCache cache;
        const Scenario scenario = read_scenario(load_settings(arguments.scenarios[i], arguments.assignments));
        return json_text(run_scenario(scenario, "", {std::max<unsigned>(arguments.jobs / count, 1)}, cache).result);
    };
    run_in_children(count, {arguments.jobs}, run_one, [&](std::size_t i, const ChildOutcome& outcome) {
        Verdict& verdict = verdicts[i];
        verdict.name = baseline_name(arguments.baseline, arguments.scenarios[i]);
        const bool ran = outcome.kind == ChildOutcome::Kind::returned;
        if (ran) verdict.result = Json::parse(outcome.text);
        verdict.failures = ran ? missed_expectations(verdict.result) : std::vector{outcome.text};
        bar.advance();
    });
    return verdicts;
}

std::string difference_sentence(const std::string& field, const Json& before, const Json& after) {
    if (before.is_null()) return field + " is not in the baseline";
    if (after.is_null()) return field + " is no longer measured";
    if (field.ends_with("outputs"))
        return fmt::format("the {} differ: their checksum went from {} to {}", field, exact_text(before),
                           exact_text(after));
    return fmt::format("{} went from {} to {}, {}", field, readable_text(before), readable_text(after),
                       change_text(before, after));
}

void compare_with_baseline(Verdict& verdict, const Json& before, const Tolerances& tolerances, bool updating) {
    const Json after = snapshot_of(verdict.result);
    if (same_content(before, after)) return;
    verdict.changes = changed_inputs(before, after);
    verdict.moved = moved_layers(before, after);
    Json fields = before["gated"];
    fields.update(after["gated"]);
    for (const auto& field : fields.items()) {
        const Json old_value = before["gated"].value(field.key(), Json());
        const Json new_value = after["gated"].value(field.key(), Json());
        if (old_value == new_value) continue;
        const bool accepted = updating || tolerances.allows(field.key(), old_value, new_value);
        (accepted ? verdict.notes : verdict.failures).push_back(difference_sentence(field.key(), old_value, new_value));
    }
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
        HistoryEntry& entry = entries.emplace_back(HistoryEntry{commit, verdict.name, verdict.failures.empty()});
        for (const auto& [name, value] : scalar_fields(verdict.result)) entry.fields[name] = value;
    }
    return entries;
}

/// An earlier report must not stand for this run if this one stops early.
void remove_earlier_reports(const RegressArguments& arguments) {
    for (const std::string& path : {arguments.junit, arguments.markdown}) {
        std::error_code absent;
        for (const std::string& kept : {arguments.baseline, arguments.history}) {
            if (std::filesystem::equivalent(path, kept, absent))
                refuse(path, "a report would overwrite this; name another file");
        }
        if (std::filesystem::is_regular_file(std::filesystem::symlink_status(path, absent)))
            std::filesystem::remove(path, absent);
    }
}

}  // namespace

int regress_command(const RegressArguments& arguments) {
    remove_earlier_reports(arguments);
    const Tolerances tolerances(arguments.tolerances);
    const bool fresh = arguments.update && !std::filesystem::exists(arguments.baseline);
    const Baseline baseline = fresh ? Baseline{} : read_baseline(arguments.baseline);
    const std::string commit = arguments.history.empty() ? "" : commit_for(arguments);
    if (!arguments.history.empty()) static_cast<void>(History(arguments.history, true));

    std::vector<Verdict> verdicts = run_scenarios(arguments);
    Baseline passed;
    for (Verdict& verdict : verdicts) {
        if (verdict.result.is_null()) continue;
        if (const auto entry = baseline.find(verdict.name); entry != baseline.end()) {
            compare_with_baseline(verdict, entry->second, tolerances, arguments.update);
        } else if (!arguments.update) {
            verdict.failures.emplace_back("the baseline has no entry for this scenario; add one with --update");
        }
        if (verdict.failures.empty()) passed[verdict.name] = snapshot_of(verdict.result);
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
