#include "model_text.h"

#include <fmt/core.h>
#include <google/protobuf/text_format.h>
#include <onnx/onnx_pb.h>

#include <stdexcept>

#include "dlavp/support/files.h"
#include "dlavp/support/text.h"

namespace dlavp::compiler::model_text {

std::string input(const std::string& name, const Shape& shape, int type) {
    std::string dimensions;
    for (const std::int64_t extent : shape) {
        dimensions += extent == -1 ? "dim {dim_param: 'n'} " : fmt::format("dim {{dim_value: {}}} ", extent);
    }
    return fmt::format("input {{name: '{}' type {{tensor_type {{elem_type: {} shape {{{}}}}}}}}} ", name, type,
                       dimensions);
}

std::string weight(const std::string& name, const Shape& shape, const std::string& values, int type) {
    std::string dimensions;
    for (const std::int64_t extent : shape) dimensions += fmt::format("dims: {} ", extent);
    const char* field = type == float32 ? "float" : (type == int64 ? "int64" : "int32");
    return fmt::format("initializer {{name: '{}' data_type: {} {} {}_data: [{}]}} ", name, type, dimensions, field,
                       values);
}

std::string node(const std::string& type, const std::string& inputs, const std::string& outputs,
                 const std::string& rest) {
    std::string names;
    for (const std::string& name : split(inputs, ' ')) names += fmt::format("input: '{}' ", name == "_" ? "" : name);
    for (const std::string& name : split(outputs, ' ')) names += fmt::format("output: '{}' ", name);
    return fmt::format("node {{op_type: '{}' {} {}}} ", type, names, rest);
}

std::string integers(const std::string& name, const std::string& values) {
    return fmt::format("attribute {{name: '{}' ints: [{}]}} ", name, values);
}

std::string text(const std::string& name, const std::string& value) {
    return fmt::format("attribute {{name: '{}' s: '{}'}} ", name, value);
}

OnnxModel model(const std::string& graph, int opset, const std::string& rest, const std::string& path) {
    onnx::ModelProto proto;
    const std::string whole =
        fmt::format("opset_import {{version: {}}} graph {{{} output {{name: 'y'}}}} {}", opset, graph, rest);
    if (!google::protobuf::TextFormat::ParseFromString(whole, &proto))
        throw std::logic_error("bad model text: " + whole);
    const std::string bytes = proto.SerializeAsString();
    return {Bytes(bytes.begin(), bytes.end()), path};
}

}  // namespace dlavp::compiler::model_text
