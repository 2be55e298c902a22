#include <algorithm>
#include <cmath>

#include "dlavp/compiler/frontend/onnx/translate/translators.h"

// A quantised operator is its float twin between a dequantising and a quantising step. Wherever a tensor has one
// constant scale, those steps only mark values with their grid. Each takes the index of a scale among the inputs, and
// finds the zero point after it.
namespace dlavp::compiler {
namespace {

using onnx_file::Type;

bool is_byte(Type type) { return type == Type::int8 || type == Type::uint8; }

std::optional<CodeGrid> fixed_grid(const Site& site, std::size_t scale, Type type) {
    const auto is_one_number = [&](std::size_t index) {
        return site.build.known(site.symbol(index).value) != nullptr && element_count(site.shape(index)) == 1;
    };
    if (!is_byte(type) || !is_one_number(scale) || (site.has_input(scale + 1) && !is_one_number(scale + 1))) return {};
    const CodeGrid grid{site.known_number(scale), static_cast<std::int32_t>(site.known_integer(scale + 1, 0)), type};
    if (!(grid.scale > 0) || std::isinf(grid.scale)) reject("a scale must be positive and finite, not {}", grid.scale);
    const std::int32_t zero_point = as_int8(grid).zero_points[0];
    if (zero_point < INT8_MIN || zero_point > INT8_MAX)
        reject("the zero point {} does not fit its type", grid.zero_point);
    return grid;
}

ValueId parameter_along(Site& site, std::size_t index, std::int64_t axis, int rank) {
    if (site.integer("block_size", 0) != 0)
        reject("quantisation in blocks is not supported; use a scale for each channel");
    return site.build.along_axis(site.input(index), static_cast<int>(axis < 0 ? axis + rank : axis), rank);
}

ValueId without_zero_point(Site& site, std::size_t data, std::size_t zero_point, std::int64_t axis) {
    if (!site.has_input(zero_point)) return site.input(data);
    return site.build.emit(Opcode::sub, {site.input(data), parameter_along(site, zero_point, axis, site.rank(data))});
}

void mark_weights(Site& site, ValueId weights, std::size_t data, std::int64_t axis) {
    const Type type = site.symbol(data).type;
    if (site.build.known(weights) == nullptr || !is_byte(type)) return;
    ModelQuantisation grid{.scales = site.known_floats(data + 1)};
    if (grid.scales.empty()) reject("the scale is empty");
    if (grid.scales.size() > 1) grid.axis = checked_axis(axis, site.rank(data));
    const Integers zero_points = site.has_input(data + 2) ? site.known_integers(data + 2) : Integers{};
    for (std::size_t i = 0; i < grid.scales.size(); ++i) {
        const std::int64_t zero_point = zero_points.empty() ? 0 : zero_points[i % zero_points.size()];
        grid.zero_points.push_back(zero_point + (type == Type::uint8 ? INT8_MIN : 0));
    }
    site.build.graph().values[weights].quantisation = grid;
}

/// The real numbers of input `data`, whose scale follows it.
ValueId dequantised(Site& site, std::size_t data, std::int64_t axis = 1) {
    const Symbol& symbol = site.symbol(data);
    if (symbol.coded && symbol.coded == fixed_grid(site, data + 1, symbol.type)) return symbol.value;
    const ValueId centred = without_zero_point(site, data, data + 2, axis);
    const ValueId real =
        site.build.emit(Opcode::mul, {centred, parameter_along(site, data + 1, axis, site.rank(data))});
    mark_weights(site, real, data, axis);
    return real;
}

ValueId rounded_codes(GraphBuilder& build, ValueId real, ValueId scale, ValueId zero_point, Type type) {
    const float lowest = type == Type::int8 ? INT8_MIN : 0;
    const ValueId steps = build.emit(Opcode::round, {build.emit(Opcode::div, {real, scale})});
    return build.emit(Opcode::clip, {build.emit(Opcode::add, {steps, zero_point})},
                      {.alpha = lowest, .beta = lowest + UINT8_MAX});
}

void give_quantised(Site& site, ValueId real, std::size_t scale, Type type, std::int64_t axis = 1) {
    GraphBuilder& build = site.build;
    if (site.has_input(scale + 1)) type = site.symbol(scale + 1).type;
    if (!is_byte(type)) reject("only quantisation to int8 or uint8 is supported; use the float model");
    const std::optional<CodeGrid> grid = fixed_grid(site, scale, type);
    if (grid && build.known(real) == nullptr) return site.give(Symbol{build.round_to(real, *grid), type, grid});
    const int rank = static_cast<int>(build.shape(real).size());
    const ValueId zero_point =
        site.has_input(scale + 1) ? parameter_along(site, scale + 1, axis, rank) : build.scalar(0);
    site.give(rounded_codes(build, real, parameter_along(site, scale, axis, rank), zero_point, type), type);
}

void translate_quantise(Site& site) {
    const std::int64_t asked = site.integer("output_dtype", 0);
    give_quantised(site, site.input(0), 1, asked == 0 ? Type::uint8 : onnx_file::type_of(asked),
                   site.integer("axis", 1));
}

void translate_dequantise(Site& site) { site.give(dequantised(site, 0, site.integer("axis", 1)), Type::real); }

void translate_dynamic_quantise(Site& site) {
    GraphBuilder& build = site.build;
    const ValueId x = site.input(0);
    const ValueId zero = build.scalar(0);
    const auto extreme = [&](Opcode reduce, Opcode with_zero) {
        return build.emit(with_zero,
                          {build.reshape(build.emit(reduce, {x}, {.axes = axes_from(0, site.rank())}), {}), zero});
    };
    const ValueId lowest = extreme(Opcode::reduce_min, Opcode::min);
    const ValueId range = build.emit(Opcode::sub, {extreme(Opcode::reduce_max, Opcode::max), lowest});
    const ValueId scale =
        build.emit(Opcode::max, {build.emit(Opcode::div, {range, build.scalar(UINT8_MAX)}), build.scalar(1e-30F)});
    const ValueId zero_point = rounded_codes(build, build.emit(Opcode::neg, {lowest}), scale, zero, Type::uint8);
    site.give(rounded_codes(build, x, scale, zero_point, Type::uint8), Type::uint8);
    site.give(scale, Type::real, 1);
    site.give(zero_point, Type::uint8, 2);
}

/// An int32 bias counts in units of the product of the scales at inputs 1 and 4.
std::optional<ValueId> real_bias(Site& site, std::size_t index) {
    if (!site.has_input(index)) return {};
    return site.build.emit(Opcode::mul,
                           {site.input(index), site.build.emit(Opcode::mul, {site.input(1), site.input(4)})});
}

void translate_qlinear_conv(Site& site) {
    const ValueId x = dequantised(site, 0);
    const ValueId weights = dequantised(site, 3, 0);
    give_quantised(site, translate_convolution(site, x, weights, real_bias(site, 8)), 6, site.symbol(0).type);
}

void translate_qlinear_matmul(Site& site) {
    const ValueId a = dequantised(site, 0, -2);
    give_quantised(site, translate_matmul(site, a, dequantised(site, 3, -1)), 6, site.symbol(0).type);
}

void translate_qgemm(Site& site) {
    const ValueId a = dequantised(site, 0);
    const ValueId b = dequantised(site, 3, site.flag("transB") ? 0 : 1);
    std::optional<ValueId> bias = real_bias(site, 6);
    if (bias) bias = site.build.scale(*bias, site.number("alpha", 1));
    const ValueId result = translate_gemm(site, a, b, bias);
    if (!site.has_input(7)) return site.give(result, Type::real);
    give_quantised(site, result, 7, site.symbol(0).type);
}

void translate_qlinear_concat(Site& site) {
    std::vector<ValueId> parts{dequantised(site, 2)};
    for (std::size_t data = 5; data < site.input_count(); data += 3) parts.push_back(dequantised(site, data));
    const int axis = checked_axis(site.integer("axis"), site.rank(2));
    give_quantised(site, site.build.emit(Opcode::concat, parts, {.axis = axis}), 0, site.symbol(2).type);
}

void translate_integer_product(Site& site) {
    const bool convolves = site.type() == "ConvInteger";
    const ValueId a = without_zero_point(site, 0, 2, -2);
    const ValueId b = without_zero_point(site, 1, 3, convolves ? 0 : -1);
    site.give(convolves ? translate_convolution(site, a, b, {}) : translate_matmul(site, a, b), Type::integer);
}

Translator qlinear_binary(Opcode opcode) {
    return {[=](Site& site) {
        give_quantised(site, site.build.emit(opcode, {dequantised(site, 0), dequantised(site, 3)}), 6,
                       site.symbol(0).type);
    }};
}

Translator qlinear_unary(ValueId (*function)(Site&, ValueId)) {
    return {[=](Site& site) {
        if (site.flag("channels_last")) reject("channels_last is not supported; save the model before it is optimised");
        give_quantised(site, function(site, dequantised(site, 0)), 3, site.symbol(0).type);
    }};
}

}  // namespace

Translators quantised_translators() {
    return {
        {"ConvInteger", {translate_integer_product}},
        {"DequantizeLinear", {translate_dequantise}},
        {"DynamicQuantizeLinear", {translate_dynamic_quantise}},
        {"MatMulInteger", {translate_integer_product}},
        {"QLinearConv", {translate_qlinear_conv}},
        {"QLinearMatMul", {translate_qlinear_matmul}},
        {"QuantizeLinear", {translate_quantise}},
        {"com.microsoft.DequantizeLinear", {translate_dequantise}},
        {"com.microsoft.QGemm", {translate_qgemm}},
        {"com.microsoft.QLinearAdd", qlinear_binary(Opcode::add)},
        {"com.microsoft.QLinearAveragePool",
         qlinear_unary([](Site& site, ValueId x) { return translate_pool(site, Opcode::average_pool, x); })},
        {"com.microsoft.QLinearConcat", {translate_qlinear_concat}},
        {"com.microsoft.QLinearGlobalAveragePool",
         qlinear_unary([](Site& site, ValueId x) { return translate_global_pool(site, Opcode::average_pool, x); })},
        {"com.microsoft.QLinearLeakyRelu", qlinear_unary([](Site& site, ValueId x) {
             return site.build.emit(Opcode::leaky_relu, {x}, {.alpha = site.number("alpha", 0.01F)});
         })},
        {"com.microsoft.QLinearMul", qlinear_binary(Opcode::mul)},
        {"com.microsoft.QLinearSigmoid",
         qlinear_unary([](Site& site, ValueId x) { return site.build.emit(Opcode::sigmoid, {x}); })},
        {"com.microsoft.QLinearSoftmax", qlinear_unary([](Site& site, ValueId x) {
             return translate_softmax(site, Opcode::softmax, x, site.integer("opset", 13));
         })},
        {"com.microsoft.QuantizeLinear", {translate_quantise}},
    };
}

}  // namespace dlavp::compiler
