// Operators that ONNX withdrew or never adopted, which older converters write and onnxruntime still runs. Each is
// spelled in today's operators, and so runs wherever those do.

#include "dlavp/compiler/frontend/onnx/translate/translators.h"

namespace dlavp::compiler {
namespace {

void translate_affine(Site& site) {
    GraphBuilder& build = site.build;
    const ValueId scaled = build.scale(site.input(0), site.number("alpha", 1));
    const float beta = site.number("beta", 0);
    site.give(beta == 0 ? scaled : build.emit(Opcode::add, {scaled, build.scalar(beta)}));
}

void translate_image_scaler(Site& site) {
    GraphBuilder& build = site.build;
    if (site.rank() != 4) reject("it needs 4 axes, but its input has {}", site.rank());
    const ValueId scaled = build.scale(site.input(0), site.number("scale", 1));
    const onnx_file::Attribute* bias = site.attribute("bias");
    if (bias == nullptr || (bias->floats.empty() && bias->integers.empty())) return site.give(scaled);
    const std::int64_t channels = site.shape()[1];
    if (std::ssize(bias->floats) != channels) {
        reject("its {} channels need as many floats in 'bias', not {}", channels, bias->floats.size());
    }
    site.give(build.emit(Opcode::add, {scaled, build.constant({channels, 1, 1}, bias->floats)}));
}

/// The border is left, top, right and bottom. A `scale` is the height and width to keep, and overrides the last two.
void translate_crop(Site& site) {
    const Shape shape = site.shape();
    const Integers border = site.integers("border");
    const Integers kept = site.integers("scale");
    if (shape.size() != 4 || border.size() != 4 || (!kept.empty() && kept.size() != 2)) {
        reject("it needs 4 axes, 4 numbers in 'border', and none or 2 in 'scale'");
    }
    ValueId x = site.input(0);
    for (const int axis : {2, 3}) {
        const std::int64_t start = border[3 - axis];
        const std::int64_t count = kept.empty() ? shape[axis] - start - border[5 - axis] : kept[axis - 2];
        if (start < 0 || count < 0 || start + count > shape[axis]) {
            reject("the part to keep lies outside the input of shape {}", dlavp::to_string(shape));
        }
        x = site.build.slice(x, axis, start, count);
    }
    site.give(x);
}

/// Gives alpha * function(beta * x).
Translator scaled_function(Opcode function) {
    return {[=](Site& site) {
        GraphBuilder& build = site.build;
        if (!site.attribute("alpha") || !site.attribute("beta")) reject("attributes 'alpha' and 'beta' must be given");
        const ValueId result = build.emit(function, {build.scale(site.input(0), site.number("beta", 1))});
        site.give(build.scale(result, site.number("alpha", 1)));
    }};
}

}  // namespace

Translators legacy_translators() {
    return {
        {"Affine", {translate_affine}},
        {"Crop", {translate_crop, true}},
        {"ImageScaler", {translate_image_scaler}},
        {"ParametricSoftplus", scaled_function(Opcode::softplus)},
        {"Scale", {[](Site& site) { site.give(site.build.scale(site.input(0), site.number("scale", 1))); }}},
        {"ScaledTanh", scaled_function(Opcode::tanh)},
    };
}

}  // namespace dlavp::compiler
