#include <algorithm>

#include "dlavp/compiler/frontend/onnx/translate/translators.h"
#include "dlavp/compiler/ir/graph/call.h"

namespace dlavp::compiler {
namespace {

using operators::Window;

enum class AutoPad { explicit_pads, valid, same_upper, same_lower };

AutoPad auto_pad_of(const OnnxNode& node) {
    return static_cast<AutoPad>(node.choice("auto_pad", {"NOTSET", "VALID", "SAME_UPPER", "SAME_LOWER"}));
}

Shape spatial_axes(const Shape& shape) {
    if (shape.size() < 3 || shape.size() > 2 + operators::largest_spatial_rank) {
        reject("it needs 3 to 5 axes, but has a tensor of shape {}", dlavp::to_string(shape));
    }
    return {shape.begin() + 2, shape.end()};
}

Integers window_list(const OnnxNode& node, const std::string& name, const Integers& fallback, std::size_t count,
                     std::int64_t least) {
    Integers list = node.integers(name, fallback);
    if (list.size() != count) reject("'{}' must have {} entries, not {}", name, count, list.size());
    for (const std::int64_t entry : list) {
        if (entry < least || entry > 1 << 14 << (name == "dilations" ? 0 : 10))
            reject("'{}' cannot hold {}", name, entry);
    }
    return list;
}

Window explicit_window(const OnnxNode& node, std::size_t axes, const Shape& kernel) {
    const Integers sizes = window_list(node, "kernel_shape", kernel, axes, 1);
    const Integers strides = window_list(node, "strides", Integers(axes, 1), axes, 1);
    const Integers dilations = window_list(node, "dilations", Integers(axes, 1), axes, 1);
    const Integers pads = window_list(node, "pads", Integers(2 * axes, 0), 2 * axes, 0);
    const bool padded = auto_pad_of(node) == AutoPad::explicit_pads;
    Window window;
    for (std::size_t axis = 0; axis < axes; ++axis) {
        window.kernel[axis] = sizes[axis];
        window.stride[axis] = strides[axis];
        window.dilation[axis] = dilations[axis];
        window.pad_begin[axis] = padded ? pads[axis] : 0;
        window.pad_end[axis] = padded ? pads[axis + axes] : 0;
    }
    return window;
}

void share_padding(Window& window, std::size_t axis, std::int64_t total, bool more_at_end) {
    total = std::clamp<std::int64_t>(total, -(1 << 30), 1 << 30);
    const std::int64_t half = std::max<std::int64_t>(total, 0) / 2;
    window.pad_begin[axis] = more_at_end || total < 0 ? half : total - half;
    window.pad_end[axis] = total - window.pad_begin[axis];
}

Window sliding_window(const OnnxNode& node, const Shape& in, const Shape& kernel) {
    Window window = explicit_window(node, in.size(), kernel);
    const AutoPad auto_pad = auto_pad_of(node);
    for (std::size_t axis = 0; axis < in.size(); ++axis) {
        const std::int64_t stride = window.stride[axis];
        if (auto_pad >= AutoPad::same_upper) {
            const std::int64_t total = (in[axis] - 1) / stride * stride + window.span(axis) - in[axis];
            share_padding(window, axis, std::max<std::int64_t>(total, 0), auto_pad == AutoPad::same_upper);
        } else if (node.flag("ceil_mode")) {
            const std::int64_t travel = in[axis] + window.pad_begin[axis] + window.pad_end[axis] - window.span(axis);
            const std::int64_t missing = (stride - travel % stride) % stride;
            // A last window that would start in the padding is dropped.
            if (travel + missing < in[axis] + window.pad_begin[axis]) window.overhang[axis] = missing;
            window.pad_end[axis] += window.overhang[axis];
        }
    }
    return window;
}

ValueId emit_convolution(OnnxNode& node, Opcode opcode, std::vector<ValueId> operands, std::optional<ValueId> bias,
                         const Window& window) {
    if (bias) operands.push_back(*bias);
    return node.build.emit(opcode, operands,
                           {.window = window, .groups = static_cast<std::int32_t>(node.integer("group", 1))});
}

void translate_conv_transpose(OnnxNode& node) {
    const Shape in = spatial_axes(node.shape());
    Window window = explicit_window(node, in.size(), spatial_axes(node.shape(1)));
    const Integers extra = window_list(node, "output_padding", Integers(in.size(), 0), in.size(), 0);
    Integers out = node.integers("output_shape");
    if (out.size() == in.size() + 2) out.erase(out.begin(), out.begin() + 2);
    if (!out.empty() && out.size() != in.size()) reject("'output_shape' must have {} entries", in.size());
    const AutoPad auto_pad = auto_pad_of(node);
    for (std::size_t axis = 0; axis < in.size(); ++axis) {
        if (!out.empty() || auto_pad >= AutoPad::same_upper) {
            const std::int64_t full = (in[axis] - 1) * window.stride[axis] + window.span(axis) + extra[axis];
            const std::int64_t wanted = out.empty() ? in[axis] * window.stride[axis] : out[axis];
            share_padding(window, axis, full - wanted, auto_pad == AutoPad::same_upper);
        }
        window.pad_end[axis] -= extra[axis];
    }
    node.give(
        emit_convolution(node, Opcode::conv_transpose, {node.input(0), node.input(1)}, node.optional_input(2), window));
}

void translate_lp_pool(OnnxNode& node) {
    GraphBuilder& build = node.build;
    const auto power = static_cast<float>(node.integer("p", 2));
    const ValueId terms = build.emit(Opcode::pow, {build.emit(Opcode::abs, {node.input(0)}), build.scalar(power)});
    ValueId sum = 0;
    if (node.type() == "GlobalLpPool") {
        sum = build.emit(Opcode::reduce_sum, {terms}, {.axes = axes_from(2, node.rank())});
    } else {
        Window window = sliding_window(node, spatial_axes(node.shape()), {});
        std::ranges::fill(window.overhang, 0);
        const ValueId mean = build.emit(Opcode::average_pool, {terms}, {.window = window, .counts_padding = 1});
        sum = build.scale(mean, 1.0F * window.kernel[0] * window.kernel[1] * window.kernel[2]);
    }
    node.give(build.emit(Opcode::pow, {sum, build.scalar(1 / power)}));
}

/// Finds each maximum again among the window's taps, which are gathered by their positions in a plane.
ValueId positions_of_maxima(OnnxNode& node) {
    GraphBuilder& build = node.build;
    const Shape shape = node.shape();
    const Shape in = spatial_axes(shape);
    const Window window = sliding_window(node, in, {});
    const std::int64_t planes = shape[0] * shape[1];
    const std::int64_t taps = to_extents({window.kernel[0], window.kernel[1], window.kernel[2]}).count();
    Shape plane_shape = shape;
    plane_shape[0] = plane_shape[1] = 1;
    Shape selector_shape{taps, 1};
    selector_shape.insert(selector_shape.end(), window.kernel, window.kernel + in.size());
    const ValueId selector = build.emit(Opcode::equal, {build.count_up(taps, 0, 2), build.count_up(taps, 1, 2)});
    // Positions count from 1 here, so that padding reads as 0.
    const ValueId numbers = build.emit(Opcode::add, {build.count_up(element_count(in), 0, 1), build.scalar(1)});
    const ValueId sources =
        build.emit(Opcode::conv, {build.reshape(numbers, plane_shape), build.reshape(selector, selector_shape)},
                   {.window = window});
    Shape out = build.shape(sources);
    const ValueId table = build.reshape(sources, {taps, element_count(out) / taps});
    const ValueId padded =
        build.emit(Opcode::pad, {build.reshape(node.input(0), {planes, element_count(in)})},
                   {.alpha = -3e38F, .shape = to_extents({planes, element_count(in) + 1}), .start = {0, 1}});
    const ValueId best =
        build.emit(Opcode::arg_max, {build.emit(Opcode::gather, {padded, table}, {.axis = 1})}, {.axis = 1});
    const ValueId tables =
        build.emit(Opcode::expand, {table}, {.shape = to_extents({planes, taps, build.shape(table)[1]})});
    ValueId position =
        build.emit(Opcode::sub, {build.emit(Opcode::gather_elements, {tables, best}, {.axis = 1}), build.scalar(1)});
    if (node.flag("storage_order")) {
        const ValueId by_column = build.reshape(build.count_up(element_count(in), 0, 1), Shape(in.rbegin(), in.rend()));
        Integers reversed;
        while (reversed.size() < in.size()) reversed.insert(reversed.begin(), std::ssize(reversed));
        position = build.emit(Opcode::gather,
                              {build.reshape(build.transpose(by_column, reversed), {element_count(in)}), position});
    }
    std::copy_n(shape.begin(), 2, out.begin());
    return build.reshape(
        build.emit(Opcode::add, {position, build.scale(build.count_up(planes, 0, 3), element_count(in))}), out);
}

void translate_max_pool(OnnxNode& node) {
    node.give(translate_pool(node, Opcode::max_pool, node.input(0)));
    if (node.wants_output(1)) node.give(positions_of_maxima(node), onnx_file::Type::integer, 1);
}

void translate_max_unpool(OnnxNode& node) {
    GraphBuilder& build = node.build;
    Shape shape = node.shape();
    const std::size_t axes = spatial_axes(shape).size();
    const Window window = explicit_window(node, axes, {});
    for (std::size_t axis = 0; axis < axes; ++axis) {
        shape[axis + 2] = (shape[axis + 2] - 1) * window.stride[axis] + window.kernel[axis] - window.pad_begin[axis] -
                          window.pad_end[axis];
    }
    const ValueId zeros =
        build.emit(Opcode::expand, {build.scalar(0)}, {.shape = to_extents({to_extents(shape).count()})});
    const auto flat = [&](std::size_t input) {
        return build.reshape(node.input(input), {element_count(node.shape())});
    };
    const ValueId result = build.reshape(build.emit(Opcode::scatter_elements, {zeros, flat(1), flat(0)}), shape);
    if (!node.has_input(2)) return node.give(result);
    node.give(build.emit(Opcode::pad, {result}, {.shape = to_extents(node.known_integers(2))}));
}

}  // namespace

ValueId translate_convolution(OnnxNode& node, ValueId x, ValueId weights, std::optional<ValueId> bias) {
    const Window window =
        sliding_window(node, spatial_axes(node.build.shape(x)), spatial_axes(node.build.shape(weights)));
    return emit_convolution(node, Opcode::conv, {x, weights}, bias, window);
}

ValueId translate_pool(OnnxNode& node, Opcode opcode, ValueId x) {
    const Window window = sliding_window(node, spatial_axes(node.build.shape(x)), {});
    return node.build.emit(opcode, {x}, {.window = window, .counts_padding = node.flag("count_include_pad")});
}

ValueId translate_global_pool(OnnxNode& node, Opcode opcode, ValueId x) {
    Attributes attributes;
    std::ranges::copy(spatial_axes(node.build.shape(x)), attributes.window.kernel);
    return node.build.emit(opcode, {x}, attributes);
}

ValueId translate_matmul(OnnxNode& node, ValueId a, ValueId b) {
    GraphBuilder& build = node.build;
    const Shape left = build.shape(a);
    const Shape right = build.shape(b);
    const ValueId product = build.emit(Opcode::matmul, {left.size() == 1 ? build.reshape(a, {1, left[0]}) : a,
                                                        right.size() == 1 ? build.reshape(b, {right[0], 1}) : b});
    const Shape shape = build.shape(product);
    const std::uint32_t added = (left.size() == 1 ? 1U : 0) | (right.size() == 1 ? 2U : 0);
    return build.reshape(product, without_axes(shape, added << (shape.size() - 2)));
}

ValueId translate_gemm(OnnxNode& node, ValueId a, ValueId b, std::optional<ValueId> c) {
    GraphBuilder& build = node.build;
    // Caffe's converters leave the Flatten out.
    const operators::Extents left = to_extents(build.shape(a));
    if (left.rank > 2) a = build.reshape(a, {left[0], left.count(1, left.rank)});
    if (node.flag("transA")) a = build.transpose(a, {1, 0});
    if (node.flag("transB")) b = build.transpose(b, {1, 0});
    const ValueId product = build.emit(Opcode::matmul, {a, build.scale(b, node.number("alpha", 1))});
    const float beta = node.number("beta", 1);
    return c && beta != 0 ? build.emit(Opcode::add, {product, build.scale(*c, beta)}) : product;
}

Translators window_translators() {
    return {
        {"AveragePool", {[](OnnxNode& node) { node.give(translate_pool(node, Opcode::average_pool, node.input(0))); }}},
        {"Conv", {[](OnnxNode& node) {
             node.give(translate_convolution(node, node.input(0), node.input(1), node.optional_input(2)));
         }}},
        {"ConvTranspose", {translate_conv_transpose}},
        {"Gemm", {[](OnnxNode& node) {
             node.give(translate_gemm(node, node.input(0), node.input(1), node.optional_input(2)));
         }}},
        {"GlobalAveragePool",
         {[](OnnxNode& node) { node.give(translate_global_pool(node, Opcode::average_pool, node.input(0))); }}},
        {"GlobalLpPool", {translate_lp_pool}},
        {"GlobalMaxPool",
         {[](OnnxNode& node) { node.give(translate_global_pool(node, Opcode::max_pool, node.input(0))); }}},
        {"LpPool", {translate_lp_pool}},
        {"MatMul", {[](OnnxNode& node) { node.give(translate_matmul(node, node.input(0), node.input(1))); }}},
        {"MaxPool", {translate_max_pool, true}},
        {"MaxUnpool", {translate_max_unpool}},
    };
}

}  // namespace dlavp::compiler
