#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"

namespace dlavp::compiler {

namespace onnx_file {
struct Model;
}

/// This is an input as the file declares it.
struct ModelInput {
    std::string name{};
    Shape shape{};          ///< -1 where a dimension is dynamic.
    bool has_shape = true;  ///< False if not even the number of axes is declared.
    std::string type{};     ///< As "float32" or "int8".
};

struct ImportOptions {
    /// Whole shapes, batch axis included, by input name. An input without an entry keeps its declared shape, with 1
    /// for a dynamic first axis; any other dynamic axis is then an error.
    std::map<std::string, Shape> input_shapes{};
    /// Tensors to cut the graph at, in place of the model's outputs. What follows them need not be supported.
    std::vector<std::string> outputs{};
    /// Inputs to treat as constants, which the graph then lacks.
    std::map<std::string, Tensor> fixed_inputs{};
};

/// This is an ONNX file that has been read, but whose shapes are not fixed yet. Everything here throws InputError,
/// naming the file, the node and the cause. Copies share the weights.
class OnnxModel {
public:
    explicit OnnxModel(const std::string& path);
    /// `path` names the model in messages, and its folder holds any external weights.
    OnnxModel(std::span<const std::uint8_t> content, const std::string& path);

    /// Gives the inputs that need data: those that have an initialiser are left out.
    std::vector<ModelInput> inputs() const;
    /// Gives the operator of each node that is no Constant.
    std::vector<std::string> operator_names() const;

    /// Fixes the shapes, folds constants and drops what no output needs. The graph keeps every input, in order.
    Graph to_graph(const ImportOptions& options = {}) const;

private:
    std::shared_ptr<const onnx_file::Model> model_;
};

/// Reads a serialised TensorProto, as in ONNX's test data.
Tensor read_onnx_tensor(const std::string& path);

/// Gives the ONNX operators that can be imported, sorted. Those of other domains read as "com.microsoft.QLinearAdd".
std::vector<std::string> supported_onnx_operators();

}  // namespace dlavp::compiler
