#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"
#include "dlavp/firmware/operators/operators.h"

// A node's opcode and attributes go into an `operators::Call` as they are; only the shapes need converting.
namespace dlavp::compiler {

/// Throws InputError if the shape has too many axes or elements, or a negative extent.
operators::Extents to_extents(const Shape& shape);
Shape to_shape(const operators::Extents& extents);

/// Gives the shape of an operation's output. Throws InputError, without a place, if the operands do not fit.
Shape output_shape(Opcode opcode, const Attributes& attributes, const std::vector<Shape>& inputs);

/// Roughly how many instructions the simulated host needs for an operation.
std::uint64_t host_instructions(Opcode opcode, const Attributes& attributes, const std::vector<Shape>& inputs);

std::vector<Shape> input_shapes(const Graph& graph, const Node& node);

}  // namespace dlavp::compiler
