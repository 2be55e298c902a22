#pragma once

#include <vector>

#include "dlavp/compiler/ir/program/program.h"

namespace dlavp::compiler {

/// Runs a program without host layers in the arithmetic of nv_full's datapath, one whole layer at a time. Takes and
/// gives cubes of real numbers.
std::vector<Tensor> interpret(const program::Program& program, const std::vector<Tensor>& inputs);

}  // namespace dlavp::compiler
