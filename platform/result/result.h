#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <utility>
#include <vector>

// Everything after a run (tables, reports, sweeps, baselines) reads the result as users get it: as JSON.
#include "dlavp/support/json/json.h"

namespace dlavp::platform {

/// Of result.json and graph.json. Adding a field does not change it.
inline constexpr int result_version = 1;

/// Like `target.update(source)`, without copying.
void move_members(Json& target, Json source);

/// `path` is a result.json or its folder.
Json read_result(const std::string& path);

/// By dotted name, such as "layers.3.end"; null if there is none.
const Json* find_field(const Json& result, const std::string& name);
double number_at(const Json& result, const std::string& name, double otherwise = 0);

using Fields = std::vector<std::pair<std::string, Json>>;

/// Every number, text and flag by dotted name, but for the scenario and the lists of layers and messages.
Fields scalar_fields(const Json& result);

}  // namespace dlavp::platform
