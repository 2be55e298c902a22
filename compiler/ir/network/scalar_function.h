#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"

namespace dlavp::compiler::net {

/// This is a function of one number, as a straight-line program of element-wise operators. The default is the identity.
class ScalarFunction {
public:
    static ScalarFunction constant(float value);
    /// Gives an operator of the unary, binary or select family, applied to the results of `operands`.
    static ScalarFunction apply(Opcode opcode, const Attributes& attributes,
                                const std::vector<ScalarFunction>& operands);

    float operator()(float x) const;
    std::size_t size() const { return steps_.size(); }
    /// Gives the numbers that the program mentions, near which its behaviour may change.
    std::vector<float> constants() const;
    /// Says whether the last step multiplies by the number 0.
    bool is_product_with_zero() const;
    std::string to_string() const;

    bool operator==(const ScalarFunction&) const = default;

private:
    struct Step {
        Opcode opcode = Opcode::identity;
        float alpha = 0;  ///< The value of a step without operands.
        float beta = 0;
        std::vector<std::uint32_t> operands{};  ///< 0 is the argument, and i the result of step i - 1.

        bool operator==(const Step&) const = default;
    };

    std::uint32_t append(const Step& step);

    std::vector<Step> steps_;
};

}  // namespace dlavp::compiler::net
