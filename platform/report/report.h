#pragma once

#include <string>

#include "dlavp/platform/result/result.h"

// Views of one run. `graph` is the content of graph.json.
namespace dlavp::platform {

/// report.html. `graph` may be null.
std::string report_page(const std::string& title, const Json& result, const Json& graph);

/// trace.json, in the Trace Event Format that Perfetto opens.
Json perfetto_trace(const Json& result, const Json& graph);

/// graph.dot
std::string graph_dot(const Json& graph);

}  // namespace dlavp::platform
