#include "dlavp/platform/studies/regress/baseline.h"

#include <filesystem>

#include "dlavp/platform/studies/regress/snapshot.h"
#include "dlavp/support/error.h"
#include "dlavp/support/files.h"
#include "dlavp/support/folder_lock.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr int baseline_version = 2;

std::filesystem::path folder_of(const std::string& path) {
    return std::filesystem::absolute(path).lexically_normal().parent_path();
}

/// Gives JSON with a line for each field and each layer, so that a diff shows what moved and no more.
std::string baseline_text(const Json& value, std::size_t depth) {
    constexpr std::size_t depth_of_layers = 4;
    if (depth == depth_of_layers || value.is_primitive() || value.empty()) {
        return json_line(value);
    }
    std::vector<std::string> lines;
    for (const auto& item : value.items()) {
        const std::string key = value.is_object() ? baseline_text(item.key(), 0) + ": " : "";
        lines.push_back(std::string(2 * depth + 2, ' ') + key + baseline_text(item.value(), depth + 1));
    }
    const char* brackets = value.is_object() ? "{}" : "[]";
    return fmt::format("{}\n{}\n{}{}", brackets[0], join(lines, ",\n"), std::string(2 * depth, ' '), brackets[1]);
}

}  // namespace

std::string baseline_name(const std::string& baseline_path, const std::string& scenario_path) {
    const std::filesystem::path scenario =
        std::filesystem::weakly_canonical(folder_of(scenario_path)) / std::filesystem::path(scenario_path).filename();
    return printable(scenario.lexically_relative(std::filesystem::weakly_canonical(folder_of(baseline_path))).string());
}

Baseline read_baseline(const std::string& path) {
    if (!std::filesystem::exists(path)) refuse(path, "there is no such baseline; make it with --update");
    const Json document = read_versioned(path, "baseline", baseline_version);
    if (!document.value("scenarios", Json()).is_object()) refuse(path, "this is no baseline: it has no scenarios");
    Baseline baseline;
    for (const auto& entry : document["scenarios"].items()) {
        const std::optional<Snapshot> snapshot = read_snapshot(entry.value());
        if (!snapshot) {
            refuse(path, "the entry '{}' is damaged; restore the file, or remove the entry and use --update",
                   entry.key());
        }
        baseline[entry.key()] = *snapshot;
    }
    return baseline;
}

void update_baseline(const std::string& path, const Baseline& entries) {
    const FolderLock lock(folder_of(path));
    Baseline baseline = entries;
    if (std::filesystem::exists(path)) baseline.merge(read_baseline(path));
    Json scenarios = Json::object();
    for (const auto& [name, snapshot] : baseline) scenarios[name] = snapshot_json(snapshot);
    write_file(path, baseline_text(object_of({{"version", baseline_version}, {"scenarios", scenarios}}), 0) + "\n");
}

}  // namespace dlavp::platform
