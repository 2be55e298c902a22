#include <algorithm>
#include <cmath>

#include "dlavp/compiler/frontend/onnx/translate/translators.h"
#include "dlavp/compiler/ir/graph/call.h"

namespace dlavp::compiler {
namespace {

using onnx_file::Type;

/// Constant indices that are evenly spaced pick a slice, which the accelerator may be able to do.
std::optional<ValueId> gather_as_slice(OnnxNode& node, int axis) {
    if (node.build.known(node.symbol(1).value) == nullptr) return {};
    const std::int64_t extent = node.shape()[axis];
    Integers indices = node.known_integers(1);
    for (std::int64_t& index : indices) {
        if (index < -extent || index >= extent) reject("index {} is out of range for {} elements", index, extent);
        if (index < 0) index += extent;
    }
    const std::int64_t step = indices.size() > 1 ? indices[1] - indices[0] : 1;
    const auto uneven = [&](std::int64_t a, std::int64_t b) { return b - a != step; };
    if (indices.empty() || step < 1 || std::ranges::adjacent_find(indices, uneven) != indices.end()) return {};
    const ValueId slice = node.build.slice(node.input(0), axis, indices[0], std::ssize(indices), step);
    return node.build.reshape(slice, output_shape(Opcode::gather, {.axis = axis}, {node.shape(), node.shape(1)}));
}

void translate_gather(OnnxNode& node) {
    const int axis = node.axis(0);
    const std::optional<ValueId> slice = gather_as_slice(node, axis);
    node.give(slice ? *slice : node.build.emit(Opcode::gather, node.all_inputs(), {.axis = axis}));
}

Translator picking(Opcode opcode, const char* axis_name) {
    return {[=](OnnxNode& node) {
        const int combination = node.choice("reduction", {"none", "add", "mul", "max", "min"});
        node.give(node.build.emit(opcode, node.all_inputs(),
                                  {.axis = checked_axis(node.integer(axis_name, 0), node.rank()),
                                   .combination = static_cast<operators::Combination>(combination)}));
    }};
}

void translate_one_hot(OnnxNode& node) {
    GraphBuilder& build = node.build;
    const std::int64_t depth = node.known_integer(1);
    const std::vector<float> values = node.known_floats(2);
    if (values.size() != 2) reject("the values must be two numbers, for off and on");
    const int axis = checked_axis(node.integer("axis", -1), node.rank() + 1);
    Shape shape = node.shape();
    shape.insert(shape.begin() + axis, 1);
    const ValueId index = build.reshape(build.emit(Opcode::truncate, {node.input(0)}), shape);
    const ValueId forwards = build.count_up(depth, axis, node.rank() + 1);
    const ValueId backwards = build.emit(Opcode::sub, {forwards, build.scalar(depth)});
    const ValueId hot = build.emit(Opcode::logical_or, {build.emit(Opcode::equal, {index, forwards}),
                                                        build.emit(Opcode::equal, {index, backwards})});
    node.give(build.emit(Opcode::where, {hot, build.scalar(values[1]), build.scalar(values[0])}), node.symbol(2).type);
}

void translate_trilu(OnnxNode& node) {
    GraphBuilder& build = node.build;
    const Shape shape = node.shape();
    const ValueId rows = build.count_up(shape[checked_axis(-2, node.rank())], 0, 2);
    const ValueId diagonal = build.emit(Opcode::add, {rows, build.scalar(node.known_number(1, 0))});
    const ValueId columns = build.count_up(shape.back(), 1, 2);
    const ValueId kept = node.flag("upper", true) ? build.emit(Opcode::less_or_equal, {diagonal, columns})
                                                  : build.emit(Opcode::less_or_equal, {columns, diagonal});
    node.give(build.emit(Opcode::where, {kept, node.input(0), build.scalar(0)}));
}

void translate_top_k(OnnxNode& node) {
    const int axis = node.axis(-1);
    const auto count = static_cast<std::int32_t>(node.has_input(1) ? node.known_integer(1) : node.integer("k"));
    const ValueId x = node.input(0);
    const ValueId indices =
        node.build.emit(Opcode::top_k, {x}, {.axis = axis, .count = count, .reverse = !node.flag("largest", true)});
    node.build.graph().values[indices].integral = true;
    node.give(node.build.emit(Opcode::gather_elements, {x, indices}, {.axis = axis}));
    node.give(indices, Type::integer, 1);
}

void translate_suppression(OnnxNode& node) {
    const std::int64_t boxes = node.shape()[checked_axis(1, node.rank())];
    const Attributes attributes{
        .alpha = node.known_number(3, 0),
        .beta = node.known_number(4, -INFINITY),
        .count = static_cast<std::int32_t>(std::clamp<std::int64_t>(node.known_integer(2, 0), 0, boxes)),
        .centred = node.flag("center_point_box")};
    node.give(node.build.emit(Opcode::non_max_suppression, {node.input(0), node.input(1)}, attributes), Type::integer);
}

}  // namespace

Translators indexing_translators() {
    return {
        {"Gather", {translate_gather, true}},
        {"GatherElements", picking(Opcode::gather_elements, "axis")},
        {"GatherND", picking(Opcode::gather_nd, "batch_dims")},
        {"NonMaxSuppression", {translate_suppression}},
        {"OneHot", {translate_one_hot}},
        {"Scatter", picking(Opcode::scatter_elements, "axis")},
        {"ScatterElements", picking(Opcode::scatter_elements, "axis")},
        {"ScatterND", picking(Opcode::scatter_nd, "axis")},
        {"TopK", {translate_top_k}},
        {"Trilu", {translate_trilu}},
    };
}

}  // namespace dlavp::compiler
