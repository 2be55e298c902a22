#pragma once

#include <functional>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"

namespace dlavp::compiler {

/// Sees each input and each node's output, as real numbers, while it exists.
using ValueObserver = std::function<void(ValueId, const Tensor&)>;

/// Runs the float reference on one sample: a tensor for each of the graph's inputs, with the right number of elements
/// (else InputError). Inputs and outputs are the user's data, so codes for a coded port. Keeps no state, so threads
/// may share a graph, and frees each buffer after its last use.
std::vector<Tensor> run_reference(const Graph& graph, std::vector<Tensor> inputs, const ValueObserver& observer = {});

/// Computes one operation, with vector kernels for convolutions, matrix products and the common light operators.
/// Results do not depend on the processor. Throws InputError if the operands do not fit.
Tensor evaluate(Opcode opcode, const Attributes& attributes, const std::vector<const Tensor*>& inputs);

/// Gives a port's data as the real numbers that the graph computes with, and back. Both leave an uncoded port's as they
/// are.
Tensor decode_port(const Port& port, Tensor data);
Tensor encode_port(const Port& port, Tensor values);

}  // namespace dlavp::compiler
