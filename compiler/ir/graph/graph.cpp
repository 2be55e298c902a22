#include "dlavp/compiler/ir/graph/graph.h"

#include <fmt/core.h>

#include <utility>

#include "dlavp/compiler/ir/graph/call.h"

namespace dlavp::compiler {
namespace {

ValueId append_value(Graph& graph, Value value) {
    graph.values.push_back(std::move(value));
    return static_cast<ValueId>(graph.values.size() - 1);
}

}  // namespace

ValueId Graph::add_input(const std::string& input_name, const Shape& shape) {
    const ValueId value = append_value(*this, {.name = input_name, .shape = to_shape(to_extents(shape))});
    inputs.push_back({.name = input_name, .value = value});
    return value;
}

ValueId Graph::add_constant(Tensor tensor) { return add_constant(std::make_shared<const Tensor>(std::move(tensor))); }

ValueId Graph::add_constant(std::shared_ptr<const Tensor> tensor) {
    Shape shape = tensor->shape;
    return append_value(*this, {.shape = std::move(shape), .constant = std::move(tensor)});
}

ValueId Graph::add_node(Opcode opcode, std::vector<ValueId> operands, const Attributes& attributes,
                        std::optional<OriginId> origin) {
    Node node{.opcode = opcode, .attributes = attributes, .inputs = std::move(operands)};
    Shape shape = output_shape(opcode, attributes, input_shapes(*this, node));
    if (!origin) {
        origin = static_cast<OriginId>(origins.size());
        const char* type = operators::name_of(opcode);
        origins.push_back({.name = fmt::format("{}_{}", type, *origin), .type = type});
    }
    node.origin = *origin;
    node.output = append_value(*this, {.name = origins[*origin].name, .shape = std::move(shape)});
    nodes.push_back(std::move(node));
    return nodes.back().output;
}

void Graph::add_output(const std::string& output_name, ValueId value) {
    outputs.push_back({.name = output_name, .value = value});
}

}  // namespace dlavp::compiler
