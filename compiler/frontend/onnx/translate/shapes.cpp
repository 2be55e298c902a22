#include <algorithm>
#include <cmath>
#include <numeric>

#include "dlavp/compiler/frontend/onnx/translate/translators.h"
#include "dlavp/compiler/ir/graph/call.h"
#include "dlavp/firmware/operators/maths.h"

namespace dlavp::compiler {
namespace {

using onnx_file::Type;

ValueId filled(OnnxNode& node, const Shape& shape, float number) {
    return node.build.emit(Opcode::expand, {node.build.scalar(number)}, {.shape = to_extents(shape)});
}

void translate_dropout(OnnxNode& node) {
    if (node.known_number(2, 0) != 0 && node.known_number(1, 0.5F) != 0) {
        reject("it is in training mode; export the model for inference");
    }
    node.give(node.input(0));
    if (node.wants_output(1)) node.give(filled(node, node.shape(), 1), Type::boolean, 1);
}

void translate_shape(OnnxNode& node) {
    const Shape shape = node.shape();
    const std::int64_t rank = node.rank();
    const auto bound = [&](std::int64_t at) { return std::clamp<std::int64_t>(at < 0 ? at + rank : at, 0, rank); };
    const std::int64_t start = bound(node.integer("start", 0));
    const std::int64_t end = std::max(start, bound(node.integer("end", rank)));
    const std::vector<float> extents(shape.begin() + start, shape.begin() + end);
    node.give(node.build.constant({end - start}, extents), Type::integer);
}

void translate_constant_of_shape(OnnxNode& node) {
    const onnx_file::Attribute* value = node.attribute("value");
    if (value == nullptr) return node.give(filled(node, node.known_integers(0), 0), Type::real);
    if (!value->literal.tensor || value->literal.tensor->values.size() != 1) reject("the value must be one number");
    node.give(filled(node, node.known_integers(0), value->literal.tensor->values[0]), value->literal.type);
}

void translate_range(OnnxNode& node) {
    const float steps = std::ceil((node.known_number(1) - node.known_number(0)) / node.known_number(2));
    const ValueId counted = node.build.count_up(std::max(operators::maths::to_integer(steps), 0), 0, 1);
    node.give(node.build.emit(Opcode::add, {node.build.scale(counted, node.known_number(2)), node.input(0)}));
}

void translate_reshape(OnnxNode& node) {
    const Shape in = node.shape();
    Shape shape = node.attribute_or_input("shape", 1);
    for (std::size_t axis = 0; axis < std::min(shape.size(), in.size()); ++axis) {
        if (shape[axis] == 0 && !node.flag("allowzero")) shape[axis] = in[axis];
    }
    const Shape asked = shape;
    const auto open = std::find(shape.begin(), shape.end(), -1);
    if (open != shape.end()) {
        *open = 1;
        *open = element_count(in) / std::max(to_extents(shape).count(), 1);
    }
    if (to_extents(shape).count() != element_count(in)) {
        reject("a tensor of shape {} cannot take the shape {}", dlavp::to_string(in), dlavp::to_string(asked));
    }
    node.give(node.build.reshape(node.input(0), shape));
}

void translate_flatten(OnnxNode& node) {
    const int axis = node.integer("axis", 1) == node.rank() ? node.rank() : node.axis(1);
    const operators::Extents in = to_extents(node.shape());
    node.give(node.build.reshape(node.input(0), {in.count(0, axis), in.count(axis, in.rank)}));
}

void translate_squeeze(OnnxNode& node) {
    const Shape in = node.shape();
    const std::uint32_t named = axis_mask(node.attribute_or_input("axes", 1), node.rank());
    std::uint32_t single = 0;
    for (int axis = 0; axis < node.rank(); ++axis) single |= in[axis] == 1 ? 1U << axis : 0;
    if ((named & ~single) != 0) reject("only axes of one element can be removed from {}", dlavp::to_string(in));
    node.give(node.build.reshape(node.input(0), without_axes(in, named != 0 ? named : single)));
}

void translate_unsqueeze(OnnxNode& node) {
    const Integers axes = node.attribute_or_input("axes", 1);
    const int rank = node.rank() + static_cast<int>(axes.size());
    const std::uint32_t mask = axis_mask(axes, rank);
    Shape shape = node.shape();
    for (int axis = 0; axis < rank; ++axis) {
        if ((mask >> axis & 1) != 0) shape.insert(shape.begin() + std::min<std::size_t>(axis, shape.size()), 1);
    }
    if (std::ssize(shape) != rank) reject("an axis is named twice");
    node.give(node.build.reshape(node.input(0), shape));
}

void translate_transpose(OnnxNode& node) {
    Integers reversed(node.rank());
    std::iota(reversed.rbegin(), reversed.rend(), 0);
    node.give(node.build.transpose(node.input(0), node.integers("perm", reversed)));
}

void translate_concat(OnnxNode& node) {
    std::vector<ValueId> parts = node.all_inputs();
    const int axis = node.axis(1);
    std::erase_if(parts, [&](ValueId part) { return element_count(node.build.shape(part)) == 0; });
    if (parts.empty()) parts = node.all_inputs();
    node.give(parts.size() == 1 ? parts[0] : node.build.emit(Opcode::concat, parts, {.axis = axis}));
}

void translate_split(OnnxNode& node) {
    const int axis = node.axis(0);
    const std::int64_t extent = node.shape()[axis];
    const auto count = static_cast<std::int64_t>(node.output_count());
    Integers sizes = node.attribute_or_input("split", 1);
    if (sizes.empty()) {
        sizes.assign(count, (extent + count - 1) / count);
        sizes.back() = extent - sizes[0] * (count - 1);
    }
    if (std::ssize(sizes) != count || std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}) != extent) {
        reject("the parts do not add up to the axis's {} elements", extent);
    }
    std::int64_t start = 0;
    for (std::int64_t part = 0; part < count; start += sizes[part++]) {
        node.give(node.build.slice(node.input(0), axis, start, sizes[part]), {}, part);
    }
}

Integers axes_or_first(Integers axes, std::size_t count) {
    if (!axes.empty()) return axes;
    axes.resize(count);
    std::iota(axes.begin(), axes.end(), 0);
    return axes;
}

void translate_slice(OnnxNode& node) {
    const Integers starts = node.attribute_or_input("starts", 1);
    const Integers ends = node.attribute_or_input("ends", 2);
    const Integers axes = axes_or_first(node.attribute_or_input("axes", 3), starts.size());
    const Integers steps = node.has_input(4) ? node.known_integers(4) : Integers(starts.size(), 1);
    if (ends.size() != starts.size() || axes.size() != starts.size() || steps.size() != starts.size()) {
        reject("starts, ends, axes and steps differ in length");
    }
    const Shape in = node.shape();
    Attributes attributes{.shape = to_extents(in)};
    std::fill_n(attributes.step, in.size(), 1);
    bool changes = false;
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const int axis = checked_axis(axes[i], node.rank());
        const std::int64_t step = steps[i];
        if (step == 0) reject("a step is 0");
        const std::int64_t before = step < 0 ? -1 : 0;
        const auto bound = [&](std::int64_t at, std::int64_t lowest) {
            return std::min(std::max(at < 0 ? at + in[axis] : at, lowest), in[axis] + before);
        };
        const std::int64_t start = bound(starts[i], 0);
        const std::int64_t count =
            std::max<std::int64_t>((bound(ends[i], before) - start + step - 1 - 2 * before) / step, 0);
        attributes.start[axis] = count > 0 ? start : 0;
        attributes.step[axis] = count > 1 ? step : 1;
        attributes.shape[axis] = count;
        changes |= count != in[axis] || attributes.step[axis] != 1;
    }
    node.give(changes ? node.build.emit(Opcode::slice, {node.input(0)}, attributes) : node.input(0));
}

void translate_pad(OnnxNode& node) {
    const Integers pads = node.attribute_or_input("pads", 1);
    const Integers axes = axes_or_first(node.attribute_or_input("axes", 3), node.rank());
    if (pads.size() != 2 * axes.size())
        reject("{} axes need {} pads, not {}", axes.size(), 2 * axes.size(), pads.size());
    if (std::ranges::count(pads, 0) == std::ssize(pads)) return node.give(node.input(0));
    Attributes attributes{
        .pad_mode = static_cast<operators::PadMode>(node.choice("mode", {"constant", "reflect", "edge", "wrap"}))};
    if (attributes.pad_mode == operators::PadMode::constant) {
        attributes.alpha = node.known_number(2, node.number("value", 0));
        if (const auto& grid = node.kept_grid()) attributes.alpha = (attributes.alpha - grid->zero_point) * grid->scale;
    }
    Shape shape = node.shape();
    for (std::size_t i = 0; i < axes.size(); ++i) {
        const int axis = checked_axis(axes[i], node.rank());
        attributes.start[axis] = pads[i];
        shape[axis] += pads[i] + pads[i + axes.size()];
    }
    attributes.shape = to_extents(shape);
    node.give(node.build.emit(Opcode::pad, {node.input(0)}, attributes));
}

void translate_expand(OnnxNode& node) {
    const Shape shape = output_shape(Opcode::add, {}, {node.shape(), node.known_integers(1)});
    if (element_count(shape) == element_count(node.shape())) return node.give(node.build.reshape(node.input(0), shape));
    node.give(node.build.emit(Opcode::expand, {node.input(0)}, {.shape = to_extents(shape)}));
}

void translate_tile(OnnxNode& node) {
    const Integers repeats = node.known_integers(1);
    Shape shape = node.shape();
    if (repeats.size() != shape.size()) reject("there must be one number of repeats for each axis");
    for (std::size_t axis = 0; axis < shape.size(); ++axis) shape[axis] *= repeats[axis];
    if (shape == node.shape()) return node.give(node.input(0));
    node.give(node.build.emit(Opcode::tile, {node.input(0)}, {.shape = to_extents(shape)}));
}

void translate_blocks(OnnxNode& node) {
    const Shape in = node.shape();
    const std::int64_t block = node.integer("blocksize");
    if (in.size() != 4 || block < 1 || block > 1 << 14) reject("it needs 4 axes and a block size from 1 to 16384");
    const auto shuffle = [&](const Shape& split, const Integers& permutation, const Shape& joined) {
        node.give(
            node.build.reshape(node.build.transpose(node.build.reshape(node.input(0), split), permutation), joined));
    };
    if (node.type() == "SpaceToDepth") {
        return shuffle({in[0], in[1], in[2] / block, block, in[3] / block, block}, {0, 3, 5, 1, 2, 4},
                       {in[0], in[1] * block * block, in[2] / block, in[3] / block});
    }
    const Shape out{in[0], in[1] / (block * block), in[2] * block, in[3] * block};
    if (node.choice("mode", {"DCR", "CRD"}) == 0) {
        return shuffle({in[0], block, block, out[1], in[2], in[3]}, {0, 3, 4, 1, 5, 2}, out);
    }
    shuffle({in[0], out[1], block, block, in[2], in[3]}, {0, 1, 4, 2, 5, 3}, out);
}

}  // namespace

Translators shape_translators() {
    return {
        {"Concat", {translate_concat, true}},
        {"ConstantOfShape", {translate_constant_of_shape}},
        {"DepthToSpace", {translate_blocks, true}},
        {"Dropout", {translate_dropout, true}},
        {"DynamicSlice", {translate_slice, true}},
        {"Expand", {translate_expand, true}},
        {"Flatten", {translate_flatten, true}},
        {"Identity", {[](OnnxNode& node) { node.give(node.input(0)); }, true}},
        {"Pad", {translate_pad, true}},
        {"Range", {translate_range}},
        {"Reshape", {translate_reshape, true}},
        {"Shape", {translate_shape}},
        {"Size", {[](OnnxNode& node) { node.give(node.build.scalar(element_count(node.shape())), Type::integer); }}},
        {"Slice", {translate_slice, true}},
        {"SpaceToDepth", {translate_blocks, true}},
        {"Split", {translate_split, true}},
        {"Squeeze", {translate_squeeze, true}},
        {"Tile", {translate_tile, true}},
        {"Transpose", {translate_transpose, true}},
        {"Unsqueeze", {translate_unsqueeze, true}},
    };
}

}  // namespace dlavp::compiler
