#include "dlavp/compiler/ir/graph/call.h"

#include <algorithm>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::compiler {
namespace {

/// Gives a checked call without data. It points into `views`.
operators::Call describe_call(Opcode opcode, const Attributes& attributes, const std::vector<Shape>& inputs,
                              std::vector<operators::Input>& views) {
    for (const Shape& shape : inputs) views.push_back({.shape = to_extents(shape)});
    operators::Call call{.opcode = opcode,
                         .attributes = attributes,
                         .inputs = views.data(),
                         .input_count = static_cast<std::uint32_t>(views.size())};
    if (const char* problem = operators::infer_shape(call, call.output.shape)) {
        std::vector<std::string> shapes(inputs.size());
        std::ranges::transform(inputs, shapes.begin(), [](const Shape& shape) { return dlavp::to_string(shape); });
        throw InputError(fmt::format("{} (the inputs are {})", problem, join(shapes, ", ")));
    }
    return call;
}

}  // namespace

operators::Extents to_extents(const Shape& shape) {
    if (std::ssize(shape) > operators::largest_rank) {
        throw InputError(
            fmt::format("a tensor has {} axes, and the limit is {}", shape.size(), operators::largest_rank));
    }
    operators::Extents extents;
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) {
        if (extent < 0) throw InputError(fmt::format("a tensor has the negative extent {}", extent));
        // Empty axes count as 1, so that no partial product can overflow either.
        count *= std::clamp<std::int64_t>(extent, 1, operators::largest_tensor + 1);
        if (count > operators::largest_tensor) {
            throw InputError(fmt::format("a tensor of shape {} exceeds the limit of {} elements",
                                         dlavp::to_string(shape), with_commas(operators::largest_tensor)));
        }
        extents[extents.rank++] = static_cast<std::int32_t>(extent);
    }
    return extents;
}

Shape to_shape(const operators::Extents& extents) { return {extents.extent, extents.extent + extents.rank}; }

Shape output_shape(Opcode opcode, const Attributes& attributes, const std::vector<Shape>& inputs) {
    std::vector<operators::Input> views;
    return to_shape(describe_call(opcode, attributes, inputs, views).output.shape);
}

std::uint64_t host_instructions(Opcode opcode, const Attributes& attributes, const std::vector<Shape>& inputs) {
    std::vector<operators::Input> views;
    return operators::estimate_instructions(describe_call(opcode, attributes, inputs, views));
}

std::vector<Shape> input_shapes(const Graph& graph, const Node& node) {
    std::vector<Shape> shapes;
    shapes.reserve(node.inputs.size());
    for (const ValueId input : node.inputs) shapes.push_back(graph.values[input].shape);
    return shapes;
}

}  // namespace dlavp::compiler
