#include "dlavp/platform/studies/result_folder.h"

#include <algorithm>
#include <filesystem>

#include "dlavp/platform/report/report.h"
#include "dlavp/platform/result/result_json.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

namespace fs = std::filesystem;

constexpr const char* result_file = "result.json";
constexpr const char* previous_file = "result.previous.json";
constexpr std::array report_files{"report.html", "graph.json", "graph.dot", "trace.json", result_file};

std::optional<Result> stored_result(const std::string& path) {
    try {
        return from_json<Result>(read_result_json(path), path);
    } catch (const InputError&) {
        return std::nullopt;
    }
}

/// A folder without a list may come from release 0.1. Its run wrote the files with a run's names that date from its
/// span.
void adopt_unlisted(OutputFolder& folder, const char* anchor) {
    const std::optional<Result> result = stored_result(folder.path(anchor));
    if (!result) return;
    std::vector<std::string> names(report_files.begin(), report_files.end() - 1);
    names.insert(names.end(), {anchor, "console.txt"});
    for (const auto& dump : result->firmware.value_or(FirmwareRun{}).dumps)
        names.push_back(fs::path(dump.file).filename());
    std::error_code absent;
    for (std::size_t w = 0; w < result->all_workloads().size(); ++w) {
        for (const char* extension : {"npy", "bin"}) {
            for (int k = 0;; ++k) {
                names.push_back(
                    fmt::format("{}output_{}.{}", w == 0 ? "" : fmt::format("workload_{}/", w), k, extension));
                if (!fs::exists(folder.path(names.back()), absent)) break;
            }
        }
    }
    for (const char* subfolder : {"waveforms", "trace"}) {
        for (const auto& entry : fs::directory_iterator(folder.path(subfolder), absent))
            names.push_back(subfolder / entry.path().filename());
    }
    const fs::file_time_type end = fs::last_write_time(folder.path(anchor), absent);
    const std::chrono::duration<double> span(result->wall.simulate_s + result->wall.score_s + 1);
    for (const std::string& name : names) {
        const fs::file_time_type written = fs::last_write_time(folder.path(name), absent);
        if (!absent && written <= end && end - written <= span) folder.adopt(name);
    }
}

}  // namespace

OutputFolder open_result_folder(const std::string& path) {
    std::error_code absent;
    if (fs::exists(path, absent) && !fs::is_directory(path, absent))
        refuse(path, "cannot use this folder: it is a file");
    OutputFolder folder(path, "run");
    for (const char* anchor : {previous_file, result_file}) {
        if (!folder.has_list()) adopt_unlisted(folder, anchor);
    }
    // A run that is bound to be refused touches nothing.
    if (std::ranges::all_of(report_files, [&](const char* name) { return folder.is_replaceable(name); }))
        folder.rename(result_file, previous_file);
    return folder;
}

Result run_into_folder(const Scenario& scenario, RunOptions options, OutputFolder& folder) {
    options.folder = &folder;
    options.detail = Detail::graph;
    options.keep_outputs = false;
    for (const char* name : report_files) {
        if (folder.is_replaceable(name)) continue;
        check_scenario(scenario, options);  // A mistake in the scenario is the more useful news.
        folder.claim(name);
    }
    Result result;
    try {
        result = run(scenario, options);
    } catch (const SimulationFault&) {
        folder.commit_evidence();
        throw;
    }
    if (result.graph) {
        folder.write("graph.json", json_text(graph_json(*result.graph)));
        folder.write("graph.dot", graph_dot(*result.graph));
        folder.write("trace.json", perfetto_trace(result, *result.graph));
    }
    folder.write("report.html", report_page(fs::path(scenario.settings.origin()).filename(), result));
    folder.write(result_file, json_text(to_json(result)));
    folder.commit_alone(previous_file);
    return result;
}

}  // namespace dlavp::platform
