#pragma once

#include <string>

#include "dlavp/platform/result/result.h"

// The charts of report.html, each as HTML.
namespace dlavp::platform {

std::string timeline_figure(const Json& result, const Json& graph);
std::string time_shares_figure(const Json& result);
std::string stalls_figure(const Json& result);
std::string roofline_figure(const Json& result);
std::string bandwidth_figure(const Json& result);
std::string memory_map_figure(const Json& result, const Json& graph);
std::string layer_accuracy_figure(const Json& layers);

}  // namespace dlavp::platform
