#pragma once

#include "dlavp/platform/result/result.h"

// Each function returns the HTML of one chart of report.html.
namespace dlavp::platform {

std::string timeline_figure(const Result& result, const DependenceGraph& graph);
std::string time_shares_figure(const Result& result);
std::string stalls_figure(const Result& result);
std::string roofline_figure(const Result& result);
std::string bandwidth_figure(const Result& result);
std::string memory_map_figure(const Result& result, const DependenceGraph& graph);
std::string layer_accuracy_figure(const std::vector<LayerAccuracy>& layers);

/// Returns the sections that follow a growing network through its training.
std::string learning_sections(const Learning& learning);

}  // namespace dlavp::platform
