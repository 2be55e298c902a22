#include <filesystem>
#include <set>

#include "dlavp/platform/result/describe.h"
#include "dlavp/platform/result/expectations.h"
#include "dlavp/platform/run/run.h"
#include "dlavp/platform/studies/sweep/slurm.h"
#include "dlavp/platform/studies/sweep/sweep_output.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/error.h"
#include "dlavp/support/folder_lock.h"
#include "dlavp/support/processes.h"
#include "dlavp/support/progress.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

/// Of a message that may quote a line of the scenario, the cause and the advice.
std::string one_line(const std::string& message) {
    const std::vector<std::string> lines = split(message, '\n');
    const std::size_t cause = lines.front().find("error: ");
    const std::size_t advice = lines.back().find_first_not_of(" |^~");
    const bool quotes = lines.size() == 3 && lines.back().find('^') < advice && advice != std::string::npos;
    return quotes ? lines.front().substr(cause + 7) + "; " + lines.back().substr(advice) : lines.front();
}

/// Each finished point is one file, written in one step and named by a digest of all that it depends on. So whatever
/// is found under a point's name can be reused, however an earlier sweep ended.
class Sweep {
public:
    explicit Sweep(const SweepArguments& arguments)
        : arguments_(arguments),
          base_(load_settings(arguments.scenario, arguments.assignments)),
          spec_(read_sweep(base_)),
          points_(sweep_points(base_, spec_)),
          program_(Digest().add_file("/proc/self/exe").finish()),
          outcome_{arguments.scenario, spec_.objectives, std::vector<SweepRow>(points_.size())} {
        base_.set(
            Setting{"sweep", {.place = points_.front().front().value.place}, {points_.front().front().value.place}});
    }

    void run_task() {
        std::vector<std::size_t> own = points_of_task(arguments_);
        std::erase_if(own, [&](std::size_t i) { return i >= points_.size() || !plan(i); });
        run_here(own);
    }

    const SweepOutcome& run_all() {
        std::filesystem::remove_all(loadable_cache());
        std::vector<std::size_t> planned;
        std::vector<std::size_t> pending;
        std::set<std::string> files;
        for (std::size_t i = 0; i < points_.size(); ++i) {
            if (!plan(i) || collect(i)) continue;
            planned.push_back(i);
            std::filesystem::remove(path_of(i));
            if (files.insert(outcome_.rows[i].file).second) pending.push_back(i);
        }
        outcome_.reused = std::ranges::count_if(outcome_.rows, &SweepRow::finished);
        arguments_.slurm ? run_on_slurm(pending) : run_here(pending);
        std::filesystem::remove_all(loadable_cache());
        for (const std::size_t i : planned) collect(i);
        outcome_.best = rank_rows(outcome_.rows);
        const auto illegal = [](const SweepRow& row) { return row.status == "illegal"; };
        if (!first_error_.empty() && std::ranges::all_of(outcome_.rows, illegal)) throw InputError(first_error_);
        return outcome_;
    }

private:
    std::string loadable_cache() const { return arguments_.out + "/points/loadables"; }
    std::string path_of(std::size_t i) const { return arguments_.out + "/" + outcome_.rows[i].file; }

    Scenario scenario_at(std::size_t i) const {
        Settings settings = base_;
        for (const Setting& setting : points_[i]) settings.set(setting);
        return read_scenario(settings);
    }

    void mark_illegal(SweepRow& row, const InputError& error) {
        row.status = "illegal";
        row.reason = one_line(error.what());
        if (first_error_.empty()) first_error_ = error.what();
    }

    /// Names the point's file, or finds it illegal.
    bool plan(std::size_t i) {
        SweepRow& row = outcome_.rows[i];
        for (const Setting& setting : points_[i]) {
            Settings alone;
            alone.set(setting);
            row.keys.update(describe_settings(alone));
        }
        try {
            const std::string digest =
                Digest().add(program_).add(json_text(check_scenario(scenario_at(i), cache_))).finish();
            row.file = fmt::format("points/{:.20}.json", digest);
            return true;
        } catch (const InputError& error) {
            mark_illegal(row, error);
            return false;
        }
    }

    void judge(SweepRow& row, Json result, const Scenario& scenario) {
        if (outcome_.objectives.empty()) {
            const char* field = result.contains("cycles") ? "cycles.total" : "accuracy.cosine";
            outcome_.objectives.push_back({field, !result.contains("cycles"), points_.front().front()});
        }
        result["expectations"] = check_expectations(result, scenario.expectations);
        for (const auto& [name, value] : scalar_fields(result)) row.fields[name] = value;
        for (const Objective& objective : outcome_.objectives) {
            const Json& value = named_field(result, objective.field, objective.setting);
            if (!value.is_number()) objective.setting.refuse("this field is no number");
            row.costs.push_back(value.get<double>() * (objective.maximise ? -1 : 1));
            row.fields[objective.field] = value;
        }
        for (const Json& expectation : result["expectations"]) row.miss += number_at(expectation, "miss");
        row.status = "ok";
        row.reason = join(missed_expectations(result), "; ");
    }

    /// Fills the row in from the point's file, and says whether that holds a result.
    bool collect(std::size_t i) {
        SweepRow& row = outcome_.rows[i];
        const Json stored =
            std::filesystem::exists(path_of(i)) ? Json::parse(read_text(path_of(i)), nullptr, false) : Json();
        if (!stored.contains("mode")) {
            row.status = stored.contains("status") ? exact_text(stored["status"]) : "lost";
            row.reason = stored.contains("reason") ? exact_text(stored["reason"]) : "its job ended without a result";
            return false;
        }
        try {
            judge(row, stored, scenario_at(i));
        } catch (const InputError& error) {
            mark_illegal(row, error);
        }
        return true;
    }

    void run_here(const std::vector<std::size_t>& pending) {
        const ProgressBar bar(!arguments_.quiet, "sweeping", pending.size());
        const auto threads = static_cast<unsigned>(arguments_.jobs / std::max<std::size_t>(pending.size(), 1));
        const auto run_point = [&](std::size_t n) {
            const Effort effort{std::max(threads, 1U), false, loadable_cache(), Detail::totals};
            return json_text(run_scenario(scenario_at(pending[n]), "", effort, cache_).result);
        };
        run_in_children(
            pending.size(), {arguments_.jobs, spec_.timeout_seconds}, run_point,
            [&](std::size_t n, const ChildOutcome& ended) {
                const char* status = std::array{"ok", "illegal", "faulted", "crashed", "timed out"}.at(
                    static_cast<std::size_t>(ended.kind));
                const bool returned = ended.kind == ChildOutcome::Kind::returned;
                write_file(path_of(pending[n]),
                           returned ? ended.text : json_text({{"status", status}, {"reason", one_line(ended.text)}}));
                bar.advance();
            });
    }

    /// A node can fail and a job be cancelled, so points that left nothing behind are submitted once more.
    void run_on_slurm(std::vector<std::size_t> pending) const {
        for (int attempt = 0; attempt < 2 && !pending.empty(); ++attempt) {
            if (!arguments_.quiet)
                fmt::print(stderr, "waiting for Slurm to run {} {}points\n", pending.size(), attempt ? "lost " : "");
            run_job_array(arguments_, pending);
            std::erase_if(pending, [&](std::size_t i) { return std::filesystem::exists(path_of(i)); });
        }
    }

    const SweepArguments& arguments_;
    Settings base_;
    SweepSpec spec_;
    std::vector<PointSettings> points_;
    std::string program_;
    SweepOutcome outcome_;
    FileCache cache_;
    std::string first_error_;
};

}  // namespace

int sweep_command(const SweepArguments& arguments) {
    if (arguments.task) {
        Sweep(arguments).run_task();
        return 0;
    }
    const FolderLock lock(arguments.out);
    std::error_code absent;
    std::filesystem::rename(arguments.out + "/results.csv", arguments.out + "/results.previous.csv", absent);
    std::filesystem::remove(arguments.out + "/sweep.html", absent);
    Sweep sweep(arguments);
    const SweepOutcome& outcome = sweep.run_all();
    write_file(arguments.out + "/sweep.html", sweep_page(outcome));
    write_file(arguments.out + "/results.csv", sweep_csv(outcome));
    const bool success = outcome.best != nullptr && outcome.best->feasible();
    if (arguments.json) {
        fmt::print("{}", json_text(sweep_json(outcome)));
    } else if (!arguments.quiet || !success) {
        fmt::print("{}results.csv and sweep.html are in {}\n", sweep_text(outcome), arguments.out);
    }
    return success ? 0 : 1;
}

}  // namespace dlavp::platform
