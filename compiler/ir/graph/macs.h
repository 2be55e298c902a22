#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"

// A network's own work is the multiply-adds of its convolutions and matrix products, as the model spells them.
namespace dlavp::compiler {

/// Every tap of a window counts, whether or not it meets padding. Other operators count nothing.
std::uint64_t count_macs(Opcode opcode, const std::vector<Shape>& inputs, const Shape& output);
std::uint64_t count_macs(const Graph& graph, const Node& node);

/// Splits `total` in proportion to `weights`, into whole shares that add up to it unless all weights are 0.
std::vector<std::uint64_t> apportion(std::uint64_t total, const std::vector<std::uint64_t>& weights);

}  // namespace dlavp::compiler
