#pragma once

#include <string>
#include <vector>

#include "dlavp/compiler/frontend/onnx/import.h"

// Small ONNX models in Protocol Buffers' text format.
namespace dlavp::compiler::model_text {

inline constexpr int float32 = 1, uint8 = 2, int8 = 3, int32 = 6, int64 = 7, boolean = 9;

/// An extent of -1 is dynamic.
std::string input(const std::string& name, const Shape& shape, int type = float32);
std::string weight(const std::string& name, const Shape& shape, const std::string& values, int type = float32);
/// Inputs and outputs are separated by spaces; "_" is one that is left out.
std::string node(const std::string& type, const std::string& inputs, const std::string& outputs,
                 const std::string& rest = "");
std::string integers(const std::string& name, const std::string& values);
std::string text(const std::string& name, const std::string& value);

/// A model whose output is "y".
OnnxModel model(const std::string& graph, int opset = 17, const std::string& rest = "",
                const std::string& path = "m.onnx");

}  // namespace dlavp::compiler::model_text
