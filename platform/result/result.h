#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

// Everything after a run (tables, reports, sweeps, baselines) reads the result as users get it: as JSON.
namespace dlavp::platform {

using Json = nlohmann::ordered_json;

/// Of result.json and graph.json. Adding a field does not change it.
inline constexpr int result_version = 1;

/// An empty object with room for any section of a result. One that has to grow copies all its members, however deep.
Json roomy_object();
/// Like `target.update(source)`, without copying.
void move_members(Json& target, Json source);

std::string json_text(const Json& value);

/// Reads a JSON object whose "version" is at most `newest`. Throws InputError, which calls the file a `kind`.
Json read_versioned(const std::string& path, const std::string& kind, int newest);

/// `path` is a result.json or its folder.
Json read_result(const std::string& path);

/// By dotted name, such as "layers.3.end"; null if there is none.
const Json* find_field(const Json& result, const std::string& name);
double number_at(const Json& result, const std::string& name, double otherwise = 0);

using Fields = std::vector<std::pair<std::string, Json>>;

/// Every number, text and flag by dotted name, but for the scenario and the lists of layers and messages.
Fields scalar_fields(const Json& result);

/// A text without its quotes, a number exactly.
std::string exact_text(const Json& value);
/// Likewise, with numbers rounded or grouped for reading.
std::string readable_text(const Json& value);

}  // namespace dlavp::platform
