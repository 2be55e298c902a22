#include <catch2/catch.hpp>
#include <cmath>
#include <random>

#include "dlavp/compiler/ir/graph/call.h"
#include "dlavp/compiler/reference/reference.h"
#include "dlavp/support/vectors.h"

namespace dlavp::compiler {
namespace {

Tensor plain_result(Opcode opcode, const Attributes& attributes, const std::vector<const Tensor*>& inputs,
                    const Shape& shape) {
    std::vector<operators::Input> views;
    views.reserve(inputs.size());
    for (const Tensor* input : inputs) views.push_back({input->values.data(), to_extents(input->shape)});
    Tensor result{shape, std::vector<float>(element_count(shape))};
    operators::run({opcode,
                    attributes,
                    views.data(),
                    static_cast<std::uint32_t>(views.size()),
                    {result.values.data(), to_extents(shape)}});
    return result;
}

}  // namespace

TEST_CASE("the elementary functions agree with the standard library's from tiny arguments to huge ones") {
    const std::pair<Opcode, double (*)(double)> functions[] = {
        {Opcode::exp, std::exp}, {Opcode::log, std::log},   {Opcode::sqrt, std::sqrt},  {Opcode::tanh, std::tanh},
        {Opcode::erf, std::erf}, {Opcode::atan, std::atan}, {Opcode::asinh, std::asinh}};
    for (const auto& function : functions) {
        int wrong = 0;
        for (double size = 1e-12; size < 1e12; size *= 1.01) {
            for (const auto x : {static_cast<float>(size), static_cast<float>(-size)}) {
                const auto expected = static_cast<float>(function.second(x));
                const float actual = operators::apply_unary(function.first, {}, x);
                const bool close =
                    actual == expected || std::abs(actual - expected) <= 1e-6 * std::abs(expected) + 1e-44;
                wrong += std::isnan(expected) ? !std::isnan(actual) : !close;
            }
        }
        CAPTURE(operators::name_of(function.first));
        CHECK(wrong == 0);
    }
}

TEST_CASE("vector kernels agree with the plain operators, and give the same bits on every instruction set") {
    std::mt19937 random(5);
    const auto up_to = [&](int most) { return static_cast<int>(1 + random() % most); };
    const auto tensor_of = [&](const Shape& shape) {
        Tensor tensor{shape, std::vector<float>(element_count(shape))};
        for (float& value : tensor.values) value = up_to(2000) / 999.0F - 1;
        return tensor;
    };
    for (int round = 0; round < 90; ++round) {
        const Opcode opcode = std::array{Opcode::conv, Opcode::conv_transpose, Opcode::matmul}[round % 3];
        Attributes attributes{.groups = up_to(2)};
        Shape in{up_to(2), attributes.groups * up_to(3)};
        Shape weights{attributes.groups * up_to(8), in[1] / attributes.groups};
        if (opcode == Opcode::conv_transpose) weights = {in[1], weights[0] / attributes.groups};
        const Shape channels{opcode == Opcode::conv ? weights[0] : weights[1] * attributes.groups};
        for (int axis = 0, axes = up_to(3); axis < axes; ++axis) {
            operators::Window& window = attributes.window;
            weights.push_back(window.kernel[axis] = up_to(3));
            window.stride[axis] = up_to(3);
            window.dilation[axis] = up_to(2);
            window.pad_begin[axis] = up_to(3) - 1;
            window.pad_end[axis] = up_to(3) - 1;
            in.push_back(4 + up_to(axes == 3 ? 2 : 16));
        }
        if (opcode == Opcode::matmul) weights = {in.back(), up_to(70)};
        const Tensor operands[] = {tensor_of(in), tensor_of(weights), tensor_of(channels)};
        std::vector<const Tensor*> inputs{&operands[0], &operands[1], &operands[2]};
        if (opcode == Opcode::matmul) inputs.pop_back();

        CAPTURE(round, to_string(opcode, attributes));
        const Tensor result = evaluate(opcode, attributes, inputs);
        CHECK_THAT(result.values,
                   Catch::Matchers::Approx(plain_result(opcode, attributes, inputs, result.shape).values).margin(1e-4));
        for (const Vectors most : {Vectors::baseline, Vectors::sse4, Vectors::avx2, Vectors::avx512}) {
            limit_vectors(most);
            CHECK(evaluate(opcode, attributes, inputs).values == result.values);
        }
    }
}

}  // namespace dlavp::compiler
