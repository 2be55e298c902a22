#pragma once

#include "dlavp/platform/workloads/network/accuracy/layer_accuracy.h"

namespace dlavp::platform {

/// Returns the table and the verdicts.
std::string comparison_text(const LayerComparison& comparison, std::size_t samples);

/// Returns a sentence for each layer and output that is at fault.
std::vector<std::string> comparison_failures(const LayerComparison& comparison, double min_cosine);

}  // namespace dlavp::platform
