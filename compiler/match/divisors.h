#pragma once

#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"

namespace dlavp::compiler::matching {

/// For each value, says whether the graph's form keeps it well above 0 for any data, as in 1 + x * x. Only then does
/// one scale suit its reciprocal. The epsilon that guards a norm is not enough.
std::vector<bool> find_safe_divisors(const Graph& graph);

}  // namespace dlavp::compiler::matching
