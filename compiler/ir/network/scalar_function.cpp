#include "dlavp/compiler/ir/network/scalar_function.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "dlavp/firmware/operators/operators.h"

namespace dlavp::compiler::net {

ScalarFunction ScalarFunction::constant(float value) {
    ScalarFunction function;
    function.steps_.push_back({.alpha = value});
    return function;
}

ScalarFunction ScalarFunction::apply(Opcode opcode, const Attributes& attributes,
                                     const std::vector<ScalarFunction>& operands) {
    ScalarFunction function;
    Step last{.opcode = opcode, .alpha = attributes.alpha, .beta = attributes.beta};
    for (const ScalarFunction& operand : operands) {
        std::vector<std::uint32_t> renamed{0};
        for (Step step : operand.steps_) {
            for (std::uint32_t& source : step.operands) source = renamed[source];
            renamed.push_back(function.append(step));
        }
        last.operands.push_back(renamed.back());
    }
    function.steps_.push_back(last);
    return function;
}

std::uint32_t ScalarFunction::append(const Step& step) {
    const auto index = static_cast<std::uint32_t>(std::find(steps_.begin(), steps_.end(), step) - steps_.begin());
    if (index == steps_.size()) steps_.push_back(step);
    return index + 1;
}

float ScalarFunction::operator()(float x) const {
    thread_local std::vector<float> results;
    results.assign(1, x);
    Attributes attributes;
    for (const Step& step : steps_) {
        const auto operand = [&](std::size_t index) { return results[step.operands[index]]; };
        attributes.alpha = step.alpha;
        attributes.beta = step.beta;
        switch (step.operands.size()) {
            case 0:
                results.push_back(step.alpha);
                break;
            case 1:
                results.push_back(operators::apply_unary(step.opcode, attributes, operand(0)));
                break;
            case 2:
                results.push_back(operators::apply_binary(step.opcode, operand(0), operand(1)));
                break;
            default:
                results.push_back(operand(0) != 0 ? operand(1) : operand(2));
        }
    }
    return results.back();
}

std::vector<float> ScalarFunction::constants() const {
    std::vector<float> numbers;
    for (const Step& step : steps_) {
        for (const float number : {step.alpha, step.beta}) {
            if (number != 0 && std::isfinite(number)) numbers.push_back(number);
        }
    }
    return numbers;
}

bool ScalarFunction::is_product_with_zero() const {
    const auto is_zero = [&](std::uint32_t operand) {
        return operand > 0 && steps_[operand - 1].operands.empty() && steps_[operand - 1].alpha == 0;
    };
    return !steps_.empty() && steps_.back().opcode == Opcode::mul &&
           std::ranges::any_of(steps_.back().operands, is_zero);
}

std::string ScalarFunction::to_string() const {
    std::string text;
    for (const Step& step : steps_) {
        if (!text.empty()) text += ' ';
        text += step.operands.empty() ? fmt::format("{}", step.alpha) : operators::name_of(step.opcode);
    }
    return text.empty() ? "identity" : text;
}

}  // namespace dlavp::compiler::net
