#pragma once

namespace onnx {
class ModelProto;
}

namespace dlavp::compiler::onnx_file {

/// Replaces each call of a function that the model defines by the function's nodes. Throws InputError, without a place.
void inline_functions(onnx::ModelProto& model);

}  // namespace dlavp::compiler::onnx_file
