#include "dlavp/platform/studies/result_folder.h"

#include <zlib.h>

#include <algorithm>
#include <filesystem>

#include "dlavp/platform/report/report.h"
#include "dlavp/platform/result/result_json.h"
#include "dlavp/platform/workloads/cosimulation_files.h"
#include "dlavp/support/digest.h"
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

/// The digest covers the .bin files if there are any, and else the .npy files.
void adopt_outputs(OutputFolder& folder, const std::string& prefix, const WorkloadResult& result) {
    for (const char* hashed : {"npy", "bin"}) {
        std::vector<std::string> stems;
        while (fs::is_regular_file(folder.path(fmt::format("{}output_{}.{}", prefix, stems.size(), hashed)))) {
            stems.push_back(fmt::format("{}output_{}.", prefix, stems.size()));
            Digest digest;
            for (const std::string& stem : stems) digest.add_file(folder.path(stem + hashed));
            if (digest.finish() != result.hashes.outputs) continue;
            for (const std::string& stem : stems) {
                folder.adopt(stem + hashed);
                folder.adopt(stem + "npy");
            }
            return;
        }
    }
}

/// In a folder without a list, a stored result tells which files belong to its run.
void adopt_run(OutputFolder& folder, const char* file) {
    const std::optional<Result> result = stored_result(folder.path(file));
    if (!result) return;
    folder.adopt(file);
    for (std::size_t i = 0; i < result->all_workloads().size(); ++i) {
        adopt_outputs(folder, i == 0 ? "" : fmt::format("workload_{}/", i), result->all_workloads()[i]);
    }
    if (result->firmware) folder.adopt("console.txt");
    for (const FirmwareRun::Dump& dump : result->firmware.value_or(FirmwareRun{}).dumps) {
        const std::string name = fs::path(dump.file).filename();
        const Bytes bytes = fs::is_regular_file(folder.path(name)) ? read_file(folder.path(name)) : Bytes();
        if (crc32_z(0, bytes.data(), bytes.size()) == dump.crc32) folder.adopt(name);
    }
    for (const auto& [key, subfolder] :
         {std::pair("cosimulation.waveforms", "waveforms"), std::pair("cosimulation.export", "trace")}) {
        if (!result->scenario.contains(key)) continue;
        for (const std::string& name : cosimulation_files(folder, subfolder)) folder.adopt(name);
    }
}

}  // namespace

OutputFolder open_result_folder(const std::string& path) {
    std::error_code absent;
    if (fs::exists(path, absent) && !fs::is_directory(path, absent))
        refuse(path, "cannot use this folder: it is a file");
    OutputFolder folder(path, "run");
    for (const char* file : {previous_file, result_file}) {
        if (!folder.has_list()) adopt_run(folder, file);
    }
    folder.adopt_by_mark("report.html", "Run by dlavp ");
    folder.adopt_by_mark("graph.json", "\n \"critical_path\": {\n  \"cycles\": ");
    folder.adopt_by_mark("graph.dot", "digraph inference {\n  node [shape=box, fontname=sans");
    folder.adopt_by_mark("trace.json", "\"name\": \"critical path\"");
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
