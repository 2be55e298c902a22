#pragma once

#include <string>
#include <vector>

#include "dlavp/compiler/frontend/onnx/onnx_file.h"

namespace dlavp::compiler {

/// Gives the operations that `outputs` depend on, each after those that it reads, and otherwise in the file's order.
/// Throws InputError for a cycle or a tensor that is defined twice.
std::vector<const onnx_file::Operation*> needed_operations(const onnx_file::Body& body,
                                                           const std::vector<std::string>& outputs,
                                                           const std::string& path);

}  // namespace dlavp::compiler
