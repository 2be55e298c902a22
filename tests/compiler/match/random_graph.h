#pragma once

#include <random>

#include "sketch.h"

namespace dlavp::testing {

/// A seeded graph with branches, odd sizes and changes of layout.
class RandomGraph : public Sketch {
public:
    /// The second also has operators that only the host can take, and further inputs and outputs.
    enum class Mix { accelerator_only, with_host };

    RandomGraph(unsigned seed, int steps, Mix mix = Mix::accelerator_only) : random_(seed) {
        earlier_.push_back(input({1, between(1, 20), between(3, 14), between(3, 14)}));
        for (int step = 0; step < steps; ++step) {
            const Id x = earlier_.back();
            const bool leaves = mix == Mix::with_host && between(0, 1) == 0;
            earlier_.push_back(leaves ? leave_accelerator(x, Shape(shape(x))) : grow(x));
        }
        ending_in(earlier_.back());
    }

private:
    /// The constants of the standard's engine are fixed, unlike those of its distributions.
    std::int32_t between(std::int64_t least, std::int64_t most) {
        return static_cast<std::int32_t>(
            least + static_cast<std::int64_t>(random_() % static_cast<unsigned>(most - least + 1)));
    }

    operators::Window window(Id x, std::int32_t longest, bool dilates) {
        operators::Window window;
        for (const int axis : {0, 1}) {
            window.kernel[axis] = between(1, longest);
            window.dilation[axis] = dilates ? between(1, 2) : 1;
            window.stride[axis] = shape(x)[2 + axis] > 5 ? between(1, 3) : 1;
            window.pad_begin[axis] = between(0, window.kernel[axis] - 1);
            window.pad_end[axis] = between(0, window.kernel[axis] - 1);
            if (window.span(axis) <= shape(x)[2 + axis] + window.pad_begin[axis] + window.pad_end[axis]) continue;
            window.kernel[axis] = 1;
            window.pad_begin[axis] = window.pad_end[axis] = 0;
        }
        return window;
    }

    std::int32_t divisor_of(std::int64_t number) {
        std::int32_t divisor = between(1, number);
        while (number % divisor != 0) --divisor;
        return divisor;
    }

    /// An earlier tensor with the same rows and columns, which may be `x` itself.
    Id companion(Id x) {
        const Id other = earlier_[static_cast<std::size_t>(between(0, std::ssize(earlier_) - 1))];
        return std::equal(shape(x).begin() + 2, shape(x).end(), shape(other).begin() + 2) ? other : x;
    }

    Id compute(Id x, const Shape& s) {
        constexpr Opcode unary[] = {Opcode::relu, Opcode::tanh, Opcode::hard_swish, Opcode::leaky_relu, Opcode::abs};
        constexpr Opcode binary[] = {Opcode::add, Opcode::sub, Opcode::mul, Opcode::min, Opcode::max};
        const Opcode pair = binary[between(0, 4)];
        const std::int32_t groups = divisor_of(s[1]);
        const std::int32_t kernels = between(1, 40);
        switch (between(0, 8)) {
            case 0:
                return conv(x, kernels, window(x, 4, true));
            case 1:
                return conv(x, std::int64_t{groups} * (1 + kernels % 3), window(x, 3, false), groups);
            case 2:
                return op(unary[kernels % 5], {x}, {.alpha = kernels % 5 == 3 ? 0.2F : 0});
            case 3:
                return op(pair, {x, conv(companion(x), s[1])});
            case 4:
                return op(pair, {constant({s[1], 1, kernels % 2 == 0 ? 1 : s[3]}), x});
            case 5:
                return op(Opcode::max_pool, {x}, {.window = window(x, kernels < 10 ? 11 : 3, false)});
            case 6:
                return op(Opcode::average_pool, {x}, {.window = window(x, 3, false), .counts_padding = kernels % 2U});
            case 7:
                return op(Opcode::prelu, {x, constant({s[1], 1, 1}, 0.3F)});
            default: {
                const Id mean = op(Opcode::reduce_mean, {x}, {.axes = static_cast<std::uint32_t>(between(1, 7)) << 1U});
                return op(Opcode::mul, {x, op(Opcode::sigmoid, {mean})});
            }
        }
    }

    Id move(Id x, const Shape& s) {
        const int axis = between(1, 3);
        const std::int32_t groups = divisor_of(s[1]);
        const std::int32_t start = between(0, s[axis] / 2);
        const std::int32_t step = between(1, 2);
        const bool may_grow = element_count(s) < 2000;
        switch (between(0, may_grow ? 7 : 3)) {
            case 0:
                return slice(x, axis, start, static_cast<std::int32_t>(s[axis] - start + step - 1) / step, step);
            case 1:
                return reshape(transpose(reshape(x, {1, groups, s[1] / groups, s[2], s[3]}), {0, 2, 1, 3, 4}), s);
            case 2:
                return transpose(x, {0, axis, 1 + (axis + step - 1) % 3, 1 + (axis + 2 - step) % 3});
            case 3:
                return op(Opcode::concat, {x, companion(x)}, {.axis = 1});
            case 4:
                return pad(x, step, static_cast<operators::PadMode>(between(0, 3)));
            case 5:
                return resize(x, step + 1, static_cast<operators::Interpolation>(between(0, 1)));
            case 6:
                return op(Opcode::concat, {relu(x), x}, {.axis = axis});
            default:
                return op(Opcode::conv_transpose, {x, constant({s[1], axis, 3, 3}, 0.5F)},
                          {.window = square(3, 2, step - 1)});
        }
    }

    Id leave_accelerator(Id x, const Shape& s) {
        const int axis = between(1, 3);
        switch (between(0, 6)) {
            case 0:
                return op(Opcode::softmax, {x}, {.axis = axis});
            case 1:
                return op(Opcode::cumsum, {x}, {.axis = axis});
            case 2:
                return op(Opcode::standardise, {x}, {.alpha = 0.1F, .axes = 0b1110});
            case 3:
                return op(Opcode::pow, {op(Opcode::sigmoid, {x}), input({1, s[1], 1, s[3]})});
            case 4: {
                const Id indices = op(Opcode::floor, {constant(s, 0.5F * s[axis], 0.5F * s[axis] - 1)});
                graph.values[indices].integral = true;
                return op(Opcode::gather_elements, {x, indices}, {.axis = axis});
            }
            case 5:
                return op(Opcode::add, {input(s), x});
            default:
                ending_in(axis == 1 ? x : op(Opcode::log_softmax, {x}, {.axis = axis}));
                return grow(x);
        }
    }

    Id grow(Id x) { return between(0, 2) == 0 ? move(x, Shape(shape(x))) : compute(x, Shape(shape(x))); }

    std::mt19937 random_;
    std::vector<Id> earlier_;
};

}  // namespace dlavp::testing
