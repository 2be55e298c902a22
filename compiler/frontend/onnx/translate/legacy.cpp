// Operators that ONNX withdrew or never adopted, which older converters write and onnxruntime still runs. Each is
// spelled in today's operators, and so runs wherever those do.

#include "dlavp/compiler/frontend/onnx/translate/translators.h"

namespace dlavp::compiler {
namespace {

void translate_affine(OnnxNode& node) {
    GraphBuilder& build = node.build;
    const ValueId scaled = build.scale(node.input(0), node.number("alpha", 1));
    const float beta = node.number("beta", 0);
    node.give(beta == 0 ? scaled : build.emit(Opcode::add, {scaled, build.scalar(beta)}));
}

void translate_image_scaler(OnnxNode& node) {
    GraphBuilder& build = node.build;
    if (node.rank() != 4) reject("it needs 4 axes, but its input has {}", node.rank());
    const ValueId scaled = build.scale(node.input(0), node.number("scale", 1));
    const onnx_file::Attribute* bias = node.attribute("bias");
    if (bias == nullptr || (bias->floats.empty() && bias->integers.empty())) return node.give(scaled);
    const std::int64_t channels = node.shape()[1];
    if (std::ssize(bias->floats) != channels) {
        reject("its {} channels need as many floats in 'bias', not {}", channels, bias->floats.size());
    }
    node.give(build.emit(Opcode::add, {scaled, build.constant({channels, 1, 1}, bias->floats)}));
}

/// The border is left, top, right and bottom. A `scale` is the height and width to keep, and overrides the last two.
void translate_crop(OnnxNode& node) {
    const Shape shape = node.shape();
    const Integers border = node.integers("border");
    const Integers kept = node.integers("scale");
    if (shape.size() != 4 || border.size() != 4 || (!kept.empty() && kept.size() != 2)) {
        reject("it needs 4 axes, 4 numbers in 'border', and none or 2 in 'scale'");
    }
    ValueId x = node.input(0);
    for (const int axis : {2, 3}) {
        const std::int64_t start = border[3 - axis];
        const std::int64_t count = kept.empty() ? shape[axis] - start - border[5 - axis] : kept[axis - 2];
        if (start < 0 || count < 0 || start + count > shape[axis]) {
            reject("the part to keep lies outside the input of shape {}", dlavp::to_string(shape));
        }
        x = node.build.slice(x, axis, start, count);
    }
    node.give(x);
}

/// Gives alpha * function(beta * x).
Translator scaled_function(Opcode function) {
    return {[=](OnnxNode& node) {
        GraphBuilder& build = node.build;
        if (!node.attribute("alpha") || !node.attribute("beta")) reject("attributes 'alpha' and 'beta' must be given");
        const ValueId result = build.emit(function, {build.scale(node.input(0), node.number("beta", 1))});
        node.give(build.scale(result, node.number("alpha", 1)));
    }};
}

}  // namespace

Translators legacy_translators() {
    return {
        {"Affine", {translate_affine}},
        {"Crop", {translate_crop, true}},
        {"ImageScaler", {translate_image_scaler}},
        {"ParametricSoftplus", scaled_function(Opcode::softplus)},
        {"Scale", {[](OnnxNode& node) { node.give(node.build.scale(node.input(0), node.number("scale", 1))); }}},
        {"ScaledTanh", scaled_function(Opcode::tanh)},
    };
}

}  // namespace dlavp::compiler
