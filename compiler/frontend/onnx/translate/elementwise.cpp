#include <cmath>

#include "dlavp/compiler/frontend/onnx/translate/translators.h"

namespace dlavp::compiler {
namespace {

using onnx_file::Type;

struct Parameter {
    const char* name = "";
    float fallback = 0;
};

Translator unary(Opcode opcode, Parameter alpha = {}, Parameter beta = {}) {
    return {[=](OnnxNode& node) {
        const Attributes attributes{.alpha = node.number(alpha.name, alpha.fallback),
                                    .beta = node.number(beta.name, beta.fallback)};
        node.give(node.build.emit(opcode, {node.input(0)}, attributes));
    }};
}

std::vector<ValueId> two_operands(OnnxNode& node) {
    if (node.input_count() != 2) reject("it needs 2 inputs, but has {}", node.input_count());
    if (node.attribute("axis") != nullptr) reject("broadcasting by 'axis' ended with opset 6; export with a newer one");
    return node.all_inputs();
}

void give_arithmetic(OnnxNode& node, Opcode opcode) {
    const ValueId result = node.build.emit(opcode, two_operands(node));
    const bool cuts = node.symbol(0).type != Type::real && (opcode == Opcode::div || opcode == Opcode::pow);
    node.give(cuts ? node.build.emit(Opcode::truncate, {result}) : result);
}

Translator arithmetic(Opcode opcode) {
    return {[=](OnnxNode& node) { give_arithmetic(node, opcode); }};
}

void translate_pow(OnnxNode& node) {
    const std::vector<ValueId> operands = two_operands(node);
    const Tensor* exponent = node.build.known(operands[1]);
    const bool squares =
        exponent != nullptr && exponent->values == std::vector{2.0F} && std::ssize(exponent->shape) <= node.rank();
    if (!squares) return give_arithmetic(node, Opcode::pow);
    node.give(node.build.emit(Opcode::mul, {operands[0], operands[0]}));
}

void translate_swish(OnnxNode& node) {
    const ValueId x = node.input(0);
    const ValueId gate = node.build.emit(Opcode::sigmoid, {node.build.scale(x, node.number("alpha", 1))});
    node.give(node.build.emit(Opcode::mul, {x, gate}));
}

Translator comparison(Opcode opcode, bool swapped = false) {
    return {[=](OnnxNode& node) {
        std::vector<ValueId> operands = two_operands(node);
        if (swapped) std::swap(operands[0], operands[1]);
        node.give(node.build.emit(opcode, operands), Type::boolean);
    }};
}

ValueId combine_all(OnnxNode& node, Opcode opcode) {
    ValueId result = node.input(0);
    for (std::size_t i = 1; i < node.input_count(); ++i) result = node.build.emit(opcode, {result, node.input(i)});
    return result;
}

Translator variadic(Opcode opcode) {
    return {[=](OnnxNode& node) { node.give(combine_all(node, opcode)); }};
}

void translate_clip(OnnxNode& node) {
    const auto is_fixed = [&](std::size_t i) { return !node.has_input(i) || node.build.known(node.symbol(i).value); };
    ValueId x = node.input(0);
    if (is_fixed(1) && is_fixed(2)) {
        // Exporters write the largest float for "no limit".
        const auto limit = [](float bound) { return std::abs(bound) > 3e38F ? bound * INFINITY : bound; };
        return node.give(node.build.emit(Opcode::clip, {x},
                                         {.alpha = limit(node.known_number(1, node.number("min", -INFINITY))),
                                          .beta = limit(node.known_number(2, node.number("max", INFINITY)))}));
    }
    if (node.has_input(1)) x = node.build.emit(Opcode::max, {x, node.input(1)});
    if (node.has_input(2)) x = node.build.emit(Opcode::min, {x, node.input(2)});
    node.give(x);
}

void give_cast(OnnxNode& node, Type type) {
    const Type from = node.symbol(0).type;
    if (type == Type::unsupported) reject("only numbers and truth values are supported");
    if (type == from) return node.give(node.symbol(0));
    GraphBuilder& build = node.build;
    ValueId x = node.input(0);
    if (type == Type::boolean) {
        x = build.emit(Opcode::logical_not, {build.emit(Opcode::logical_not, {x})});
    } else if (from == Type::real) {
        x = build.emit(Opcode::truncate, {x});
    }
    node.give(x, type);
}

void translate_is_inf(OnnxNode& node) {
    ValueId x = node.input(0);
    const bool positive = node.flag("detect_positive", true);
    const bool negative = node.flag("detect_negative", true);
    if (positive && negative) x = node.build.emit(Opcode::abs, {x});
    const float sought = positive ? INFINITY : (negative ? -INFINITY : NAN);
    node.give(node.build.emit(Opcode::equal, {x, node.build.scalar(sought)}), Type::boolean);
}

void translate_gelu(OnnxNode& node) {
    const Opcode opcode = node.choice("approximate", {"none", "tanh"}) == 0 ? Opcode::gelu : Opcode::gelu_tanh;
    node.give(node.build.emit(opcode, {node.input(0)}));
}

void translate_prelu(OnnxNode& node) {
    // Caffe's converters give a plain vector of slopes, meaning the channel axis.
    const Shape shape = node.shape();
    const Shape slopes = node.shape(1);
    const bool per_channel = shape.size() > 2 && slopes.size() == 1 && slopes[0] == shape[1] &&
                             (slopes[0] != shape.back() || node.opset() < 7);
    const ValueId slope = per_channel ? node.build.along_axis(node.input(1), 1, node.rank()) : node.input(1);
    node.give(node.build.emit(Opcode::prelu, {node.input(0), slope}));
}

Translators function_translators() {
    return {
        {"Abs", unary(Opcode::abs)},
        {"Acos", unary(Opcode::acos)},
        {"Acosh", unary(Opcode::acosh)},
        {"Asin", unary(Opcode::asin)},
        {"Asinh", unary(Opcode::asinh)},
        {"Atan", unary(Opcode::atan)},
        {"Atanh", unary(Opcode::atanh)},
        {"Ceil", unary(Opcode::ceil)},
        {"Celu", unary(Opcode::celu, {"alpha", 1})},
        {"Clip", {translate_clip}},
        {"Cos", unary(Opcode::cos)},
        {"Cosh", unary(Opcode::cosh)},
        {"Elu", unary(Opcode::elu, {"alpha", 1}, {"gamma", 1})},
        {"Erf", unary(Opcode::erf)},
        {"Exp", unary(Opcode::exp)},
        {"Floor", unary(Opcode::floor)},
        {"Gelu", {translate_gelu}},
        {"HardSigmoid", unary(Opcode::hard_sigmoid, {"alpha", 0.2F}, {"beta", 0.5F})},
        {"HardSwish", unary(Opcode::hard_swish)},
        {"LeakyRelu", unary(Opcode::leaky_relu, {"alpha", 0.01F})},
        {"Log", unary(Opcode::log)},
        {"Mish", unary(Opcode::mish)},
        {"Neg", unary(Opcode::neg)},
        {"Not", unary(Opcode::logical_not)},
        {"Reciprocal", unary(Opcode::reciprocal)},
        {"Relu", unary(Opcode::relu)},
        {"Round", unary(Opcode::round)},
        {"Selu", unary(Opcode::elu, {"alpha", 1.67326319F}, {"gamma", 1.05070102F})},
        {"Shrink", unary(Opcode::shrink, {"lambd", 0.5F}, {"bias", 0})},
        {"Sigmoid", unary(Opcode::sigmoid)},
        {"Sign", unary(Opcode::sign)},
        {"Sin", unary(Opcode::sin)},
        {"Sinh", unary(Opcode::sinh)},
        {"Softplus", unary(Opcode::softplus)},
        {"Softsign", unary(Opcode::softsign)},
        {"Sqrt", unary(Opcode::sqrt)},
        {"Swish", {translate_swish}},
        {"Tan", unary(Opcode::tan)},
        {"Tanh", unary(Opcode::tanh)},
        {"ThresholdedRelu", unary(Opcode::thresholded_relu, {"alpha", 1})},
        {"com.microsoft.Gelu", unary(Opcode::gelu)},
    };
}

}  // namespace

Translators elementwise_translators() {
    Translators table{
        {"Add", arithmetic(Opcode::add)},
        {"And", arithmetic(Opcode::logical_and)},
        {"Cast", {[](OnnxNode& node) { give_cast(node, onnx_file::type_of(node.integer("to"))); }}},
        {"CastLike", {[](OnnxNode& node) { give_cast(node, node.symbol(1).type); }}},
        {"Div", arithmetic(Opcode::div)},
        {"Equal", comparison(Opcode::equal)},
        {"Greater", comparison(Opcode::less, true)},
        {"GreaterOrEqual", comparison(Opcode::less_or_equal, true)},
        {"IsInf", {translate_is_inf}},
        {"IsNaN", {[](OnnxNode& node) { node.give(node.build.emit(Opcode::is_nan, {node.input(0)}), Type::boolean); }}},
        {"Less", comparison(Opcode::less)},
        {"LessOrEqual", comparison(Opcode::less_or_equal)},
        {"Max", variadic(Opcode::max)},
        {"Mean", {[](OnnxNode& node) {
             node.give(node.build.scale(combine_all(node, Opcode::add), 1.0F / node.input_count()));
         }}},
        {"Min", variadic(Opcode::min)},
        {"Mod", {[](OnnxNode& node) { give_arithmetic(node, node.flag("fmod") ? Opcode::fmod : Opcode::mod); }}},
        {"Mul", arithmetic(Opcode::mul)},
        {"Or", arithmetic(Opcode::logical_or)},
        {"PRelu", {translate_prelu}},
        {"Pow", {translate_pow}},
        {"Sub", arithmetic(Opcode::sub)},
        {"Sum", variadic(Opcode::add)},
        {"Where",
         {[](OnnxNode& node) { node.give(node.build.emit(Opcode::where, node.all_inputs()), node.symbol(1).type); }}},
        {"Xor", arithmetic(Opcode::logical_xor)},
    };
    table.merge(function_translators());
    return table;
}

}  // namespace dlavp::compiler
