#pragma once

#include <random>

#include "sketch.h"

namespace dlavp::testing {

/// A seeded graph of what SDP's element-wise stage, RUBIK and Winograd mode are for: chains of element-wise operators,
/// upsampling, transpositions, and 3 x 3 convolutions of whole atoms of channels.
class RandomEngineGraph : public Sketch {
public:
    RandomEngineGraph(unsigned seed, int steps) : random_(seed) {
        earlier_.push_back(input({1, some_channels(), between(3, 18), between(3, 18)}));
        for (int step = 0; step < steps; ++step) earlier_.push_back(grow(earlier_.back()));
        ending_in(earlier_.back());
    }

private:
    std::int32_t between(std::int32_t least, std::int32_t most) {
        return least + static_cast<std::int32_t>(random_() % static_cast<unsigned>(most - least + 1));
    }

    std::int32_t some_channels() { return between(0, 2) == 0 ? between(1, 70) : 32 * between(1, 3); }

    /// For `x`, of shape `s`: an earlier one, a new input or a constant.
    Id operand(Id x, const Shape& s) {
        const Id other = earlier_[static_cast<std::size_t>(between(0, static_cast<int>(earlier_.size()) - 1))];
        const Shape extents = between(0, 2) == 0 ? Shape{1, s[1], 1, 1} : s;
        if (between(0, 1) == 0 && other != x && shape(other) == s) return other;
        return between(0, 2) == 0 ? constant(extents) : input(extents);
    }

    Id element_wise(Id x, const Shape& s) {
        constexpr Opcode binary[] = {Opcode::add, Opcode::add, Opcode::sub, Opcode::mul, Opcode::min, Opcode::max};
        constexpr Opcode unary[] = {Opcode::relu, Opcode::relu, Opcode::tanh, Opcode::hard_swish};
        switch (between(0, 7)) {
            case 0:
            case 1:
                return op(unary[between(0, 3)], {x});
            case 2:
                return between(0, 1) == 0 ? op(Opcode::leaky_relu, {x}, {.alpha = 0.2F})
                                          : op(Opcode::clip, {x}, {.alpha = -0.5F, .beta = 1});
            case 3:
                return op(Opcode::prelu, {x, constant({s[1], 1, 1}, 0.4F)});
            default: {
                const Opcode pair = binary[between(0, 5)];
                const Id other = operand(x, s);
                return between(0, 1) == 0 ? op(pair, {x, other}) : op(pair, {other, x});
            }
        }
    }

    Id enlarge(Id x, const Shape& s) {
        const std::int32_t factor = between(2, 3);
        const std::int32_t kernel = between(factor - 1, 2 * factor);
        const std::int32_t pad = between(0, (kernel - 1) / 2);
        const std::int64_t channels = between(1, 40);
        switch (between(0, 2)) {
            case 0:
                return resize(x, factor, static_cast<operators::Interpolation>(between(0, 1)));
            case 1: {
                const Id weights = constant({s[1], channels, kernel, kernel}, 2 / std::sqrt(static_cast<float>(s[1])));
                return op(Opcode::conv_transpose, {x, weights, constant({channels}, 0.1F)},
                          {.window = square(kernel, factor, pad)});
            }
            default: {
                const Id cells =
                    reshape(conv(x, channels * factor * factor), {1, channels, factor, factor, s[2], s[3]});
                return reshape(transpose(cells, {0, 1, 4, 2, 5, 3}), {1, channels, s[2] * factor, s[3] * factor});
            }
        }
    }

    Id reorder(Id x, const Shape& s) {
        if (between(0, 1) == 0 || s[2] * s[3] > 200) return conv(transpose(x, {0, 2, 1, 3}), 32);
        return conv(reshape(transpose(x, {0, 2, 3, 1}), {1, s[2] * s[3], 1, s[1]}), 32);
    }

    Id convolve(Id x, const Shape& s) {
        operators::Window window = square(3, 1, 1);
        for (const int axis : {0, 1}) {
            window.pad_begin[axis] = between(s[2 + axis] < 3 ? 1 : 0, 2);
            window.pad_end[axis] = between(s[2 + axis] < 3 ? 1 : 0, 2);
        }
        return conv(x, some_channels(), window);
    }

    Id grow(Id x) {
        const Shape s = shape(x);
        const std::int32_t kind = between(0, 11);
        if (kind < 2 && s[2] * s[3] < 150) return enlarge(x, s);
        if (kind == 2) return reorder(x, s);
        if (kind == 3 && s[1] < 70) return op(Opcode::concat, {conv(x, 32, square(3, 1, 1)), x}, {.axis = 1});
        return kind < 6 ? convolve(x, s) : element_wise(element_wise(x, s), s);
    }

    std::mt19937 random_;
    std::vector<Id> earlier_;
};

}  // namespace dlavp::testing
