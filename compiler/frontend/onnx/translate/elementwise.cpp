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
    return {[=](Site& site) {
        const Attributes attributes{.alpha = site.number(alpha.name, alpha.fallback),
                                    .beta = site.number(beta.name, beta.fallback)};
        site.give(site.build.emit(opcode, {site.input(0)}, attributes));
    }};
}

std::vector<ValueId> two_operands(Site& site) {
    if (site.input_count() != 2) reject("it needs 2 inputs, but has {}", site.input_count());
    if (site.attribute("axis") != nullptr) reject("broadcasting by 'axis' ended with opset 6; export with a newer one");
    return site.all_inputs();
}

void give_arithmetic(Site& site, Opcode opcode) {
    const ValueId result = site.build.emit(opcode, two_operands(site));
    const bool cuts = site.symbol(0).type != Type::real && (opcode == Opcode::div || opcode == Opcode::pow);
    site.give(cuts ? site.build.emit(Opcode::truncate, {result}) : result);
}

Translator arithmetic(Opcode opcode) {
    return {[=](Site& site) { give_arithmetic(site, opcode); }};
}

void translate_pow(Site& site) {
    const std::vector<ValueId> operands = two_operands(site);
    const Tensor* exponent = site.build.known(operands[1]);
    const bool squares =
        exponent != nullptr && exponent->values == std::vector{2.0F} && std::ssize(exponent->shape) <= site.rank();
    if (!squares) return give_arithmetic(site, Opcode::pow);
    site.give(site.build.emit(Opcode::mul, {operands[0], operands[0]}));
}

void translate_swish(Site& site) {
    const ValueId x = site.input(0);
    const ValueId gate = site.build.emit(Opcode::sigmoid, {site.build.scale(x, site.number("alpha", 1))});
    site.give(site.build.emit(Opcode::mul, {x, gate}));
}

Translator comparison(Opcode opcode, bool swapped = false) {
    return {[=](Site& site) {
        std::vector<ValueId> operands = two_operands(site);
        if (swapped) std::swap(operands[0], operands[1]);
        site.give(site.build.emit(opcode, operands), Type::boolean);
    }};
}

ValueId combine_all(Site& site, Opcode opcode) {
    ValueId result = site.input(0);
    for (std::size_t i = 1; i < site.input_count(); ++i) result = site.build.emit(opcode, {result, site.input(i)});
    return result;
}

Translator variadic(Opcode opcode) {
    return {[=](Site& site) { site.give(combine_all(site, opcode)); }};
}

void translate_clip(Site& site) {
    const auto is_fixed = [&](std::size_t i) { return !site.has_input(i) || site.build.known(site.symbol(i).value); };
    ValueId x = site.input(0);
    if (is_fixed(1) && is_fixed(2)) {
        // Exporters write the largest float for "no limit".
        const auto limit = [](float bound) { return std::abs(bound) > 3e38F ? bound * INFINITY : bound; };
        return site.give(site.build.emit(Opcode::clip, {x},
                                         {.alpha = limit(site.known_number(1, site.number("min", -INFINITY))),
                                          .beta = limit(site.known_number(2, site.number("max", INFINITY)))}));
    }
    if (site.has_input(1)) x = site.build.emit(Opcode::max, {x, site.input(1)});
    if (site.has_input(2)) x = site.build.emit(Opcode::min, {x, site.input(2)});
    site.give(x);
}

void give_cast(Site& site, Type type) {
    const Type from = site.symbol(0).type;
    if (type == Type::unsupported) reject("only numbers and truth values are supported");
    if (type == from) return site.give(site.symbol(0));
    GraphBuilder& build = site.build;
    ValueId x = site.input(0);
    if (type == Type::boolean) {
        x = build.emit(Opcode::logical_not, {build.emit(Opcode::logical_not, {x})});
    } else if (from == Type::real) {
        x = build.emit(Opcode::truncate, {x});
    }
    site.give(x, type);
}

void translate_is_inf(Site& site) {
    ValueId x = site.input(0);
    const bool positive = site.flag("detect_positive", true);
    const bool negative = site.flag("detect_negative", true);
    if (positive && negative) x = site.build.emit(Opcode::abs, {x});
    const float sought = positive ? INFINITY : (negative ? -INFINITY : NAN);
    site.give(site.build.emit(Opcode::equal, {x, site.build.scalar(sought)}), Type::boolean);
}

void translate_gelu(Site& site) {
    const Opcode opcode = site.choice("approximate", {"none", "tanh"}) == 0 ? Opcode::gelu : Opcode::gelu_tanh;
    site.give(site.build.emit(opcode, {site.input(0)}));
}

void translate_prelu(Site& site) {
    // Caffe's converters give a plain vector of slopes, meaning the channel axis.
    const Shape shape = site.shape();
    const Shape slopes = site.shape(1);
    const bool per_channel = shape.size() > 2 && slopes.size() == 1 && slopes[0] == shape[1] &&
                             (slopes[0] != shape.back() || site.opset() < 7);
    const ValueId slope = per_channel ? site.build.along_axis(site.input(1), 1, site.rank()) : site.input(1);
    site.give(site.build.emit(Opcode::prelu, {site.input(0), slope}));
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
        {"Cast", {[](Site& site) { give_cast(site, onnx_file::type_of(site.integer("to"))); }}},
        {"CastLike", {[](Site& site) { give_cast(site, site.symbol(1).type); }}},
        {"Div", arithmetic(Opcode::div)},
        {"Equal", comparison(Opcode::equal)},
        {"Greater", comparison(Opcode::less, true)},
        {"GreaterOrEqual", comparison(Opcode::less_or_equal, true)},
        {"IsInf", {translate_is_inf}},
        {"IsNaN", {[](Site& site) { site.give(site.build.emit(Opcode::is_nan, {site.input(0)}), Type::boolean); }}},
        {"Less", comparison(Opcode::less)},
        {"LessOrEqual", comparison(Opcode::less_or_equal)},
        {"Max", variadic(Opcode::max)},
        {"Mean",
         {[](Site& site) { site.give(site.build.scale(combine_all(site, Opcode::add), 1.0F / site.input_count())); }}},
        {"Min", variadic(Opcode::min)},
        {"Mod", {[](Site& site) { give_arithmetic(site, site.flag("fmod") ? Opcode::fmod : Opcode::mod); }}},
        {"Mul", arithmetic(Opcode::mul)},
        {"Or", arithmetic(Opcode::logical_or)},
        {"PRelu", {translate_prelu}},
        {"Pow", {translate_pow}},
        {"Sub", arithmetic(Opcode::sub)},
        {"Sum", variadic(Opcode::add)},
        {"Where",
         {[](Site& site) { site.give(site.build.emit(Opcode::where, site.all_inputs()), site.symbol(1).type); }}},
        {"Xor", arithmetic(Opcode::logical_xor)},
    };
    table.merge(function_translators());
    return table;
}

}  // namespace dlavp::compiler
