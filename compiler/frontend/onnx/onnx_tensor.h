#pragma once

#include <string>

#include "dlavp/compiler/frontend/onnx/onnx_file.h"

namespace onnx {
class TensorProto;
}

namespace dlavp::compiler::onnx_file {

/// External data must lie in or below the folder of `model_path`. Throws InputError, without a place.
Literal decode_tensor(const onnx::TensorProto& proto, const std::string& model_path);

}  // namespace dlavp::compiler::onnx_file
