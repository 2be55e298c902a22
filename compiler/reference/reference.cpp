#include "dlavp/compiler/reference/reference.h"

#include <cassert>
#include <utility>

#include "dlavp/compiler/ir/graph/call.h"
#include "dlavp/compiler/reference/kernels.h"
#include "dlavp/firmware/operators/maths.h"
#include "dlavp/support/error.h"

namespace dlavp::compiler {
namespace {

namespace maths = operators::maths;

void round_to_grid(const ModelQuantisation& grid, Tensor& tensor) {
    const float scale = grid.scales[0];
    const auto lowest = static_cast<float>(INT8_MIN - grid.zero_points[0]);
    const auto highest = static_cast<float>(INT8_MAX - grid.zero_points[0]);
    for (float& x : tensor.values) x = maths::round(maths::clamp(x / scale, lowest, highest)) * scale;
}

/// These are the values of one run. Each is freed after its last use.
class Activations {
public:
    Activations(const Graph& graph, const ValueObserver& observer)
        : graph_(graph), observer_(observer), tensors_(graph.values.size()), uses_(graph.values.size()) {
        for (const Node& node : graph.nodes) {
            for (const ValueId input : node.inputs) ++uses_[input];
        }
        for (const Port& port : graph.outputs) ++uses_[port.value];
    }

    const Tensor& at(ValueId id) const {
        return graph_.values[id].constant ? *graph_.values[id].constant : tensors_[id];
    }

    void define(ValueId id, Tensor tensor) {
        if (const auto& grid = graph_.values[id].quantisation) round_to_grid(*grid, tensor);
        if (observer_) observer_(id, tensor);
        tensors_[id] = std::move(tensor);
    }

    void release(ValueId id) {
        if (--uses_[id] == 0) tensors_[id] = {};
    }

private:
    const Graph& graph_;
    const ValueObserver& observer_;
    std::vector<Tensor> tensors_;
    std::vector<std::uint32_t> uses_;
};

}  // namespace

Tensor evaluate(Opcode opcode, const Attributes& attributes, const std::vector<const Tensor*>& inputs) {
    std::vector<Shape> shapes;
    std::vector<operators::Input> views;
    for (const Tensor* input : inputs) {
        shapes.push_back(input->shape);
        views.push_back({.data = input->values.data(), .shape = to_extents(input->shape)});
        assert(std::ssize(input->values) == element_count(input->shape));
    }
    const Shape shape = output_shape(opcode, attributes, shapes);
    Tensor output{shape, std::vector<float>(element_count(shape))};
    run_vectorised({.opcode = opcode,
                    .attributes = attributes,
                    .inputs = views.data(),
                    .input_count = static_cast<std::uint32_t>(views.size()),
                    .output = {.data = output.values.data(), .shape = to_extents(output.shape)}});
    return output;
}

Tensor decode_port(const Port& port, Tensor data) {
    if (!port.coded) return data;
    for (float& x : data.values) x = (x - static_cast<float>(port.zero_point)) * port.scale;
    return data;
}

Tensor encode_port(const Port& port, Tensor values) {
    if (!port.coded) return values;
    for (float& x : values.values) x = maths::round(x / port.scale) + static_cast<float>(port.zero_point);
    return values;
}

std::vector<Tensor> run_reference(const Graph& graph, std::vector<Tensor> inputs, const ValueObserver& observer) {
    if (inputs.size() != graph.inputs.size()) {
        refuse(graph.name, "the model has {} inputs, but the data have {}", graph.inputs.size(), inputs.size());
    }
    Activations activations(graph, observer);
    for (std::size_t i = 0; i < inputs.size(); ++i) {
        const Port& port = graph.inputs[i];
        const Shape& shape = graph.values[port.value].shape;
        if (std::ssize(inputs[i].values) != element_count(shape)) {
            refuse(graph.name, "input '{}' has the shape {}, but the data have {}", port.name, dlavp::to_string(shape),
                   dlavp::to_string(inputs[i].shape));
        }
        inputs[i].shape = shape;
        activations.define(port.value, decode_port(port, std::move(inputs[i])));
    }
    for (const Node& node : graph.nodes) {
        std::vector<const Tensor*> operands;
        operands.reserve(node.inputs.size());
        for (const ValueId input : node.inputs) operands.push_back(&activations.at(input));
        activations.define(node.output, evaluate(node.opcode, node.attributes, operands));
        for (const ValueId input : node.inputs) activations.release(input);
    }
    std::vector<Tensor> outputs;
    outputs.reserve(graph.outputs.size());
    for (const Port& port : graph.outputs) outputs.push_back(encode_port(port, activations.at(port.value)));
    return outputs;
}

}  // namespace dlavp::compiler
