#pragma once

#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"

namespace dlavp::compiler::matching {

/// For each value, says whether the graph's form shows that one int8 scale would wipe out a part of it: a detector's
/// probabilities beside its boxes in pixels, attention scores under a mask of large negative numbers, or the variances
/// that a spelled-out normalisation divides by.
std::vector<bool> find_wide_ranges(const Graph& graph, const std::vector<bool>& safe_divisors);

}  // namespace dlavp::compiler::matching
