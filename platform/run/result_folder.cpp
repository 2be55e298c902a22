#include "dlavp/platform/run/result_folder.h"

#include <filesystem>

#include "dlavp/platform/report/report.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

namespace fs = std::filesystem;

void remove_other_outputs(const std::string& folder, const std::set<std::string>& current) {
    for (const char* extension : {"npy", "bin"}) {
        for (int k = 0;; ++k) {
            std::error_code ignored;
            const std::string path = fmt::format("{}/output_{}.{}", folder, k, extension);
            if (!current.contains(path) && !fs::remove(path, ignored)) break;
        }
    }
}

}  // namespace

void retire_result(const std::string& folder) {
    std::error_code error;
    fs::rename(fs::path(folder) / "result.json", fs::path(folder) / "result.previous.json", error);
    if (error && error != std::errc::no_such_file_or_directory)
        refuse(folder, "cannot use this folder: {}", error.message());
    for (const char* name : {"report.html", "trace.json", "graph.json", "graph.dot", "console.txt"})
        fs::remove(fs::path(folder) / name, error);
}

Run run_into_folder(const Scenario& scenario, const std::string& folder, const Effort& effort, FileCache& cache) {
    make_folder(folder);
    Run run = run_scenario(scenario, folder, effort, cache);
    remove_other_outputs(folder, run.output_files);
    for (int i = 1; fs::is_directory(fmt::format("{}/workload_{}", folder, i)); ++i) {
        remove_other_outputs(fmt::format("{}/workload_{}", folder, i), run.output_files);
    }
    if (!run.graph.is_null()) {
        write_file(folder + "/graph.json", json_text(run.graph));
        write_file(folder + "/graph.dot", graph_dot(run.graph));
        write_file(folder + "/trace.json", json_text(perfetto_trace(run.result, run.graph)));
    }
    write_file(folder + "/report.html",
               report_page(fs::path(scenario.settings.origin()).filename(), run.result, run.graph));
    write_file(folder + "/result.json", json_text(run.result));
    return run;
}

}  // namespace dlavp::platform
