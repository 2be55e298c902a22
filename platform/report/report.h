#pragma once

#include "dlavp/platform/result/result.h"

// These are the views of one run that go into files.
namespace dlavp::platform {

std::string report_page(const std::string& title, const Result& result);

/// Gives the Trace Event Format, which Perfetto opens.
std::string perfetto_trace(const Result& result, const DependenceGraph& graph);

std::string graph_dot(const DependenceGraph& graph);

}  // namespace dlavp::platform
