#include <bit>

#include "dlavp/models/cpu_host/hart/encoding.h"
#include "dlavp/models/cpu_host/hart/float_unit.h"

namespace dlavp::cpu_host {

Instruction decode_float(Encoding f) {
    using enum FloatOperation::Kind;
    const unsigned variant = f(14, 12);
    const unsigned selector = f(24, 20);
    const unsigned xd = f(11, 7);
    const unsigned xs = f(19, 15);
    const unsigned fd = first_float + xd;
    const unsigned fs1 = first_float + xs;
    const unsigned fs2 = first_float + selector;
    const bool is_double = f(25, 25) != 0;
    if (f(26, 26) != 0) return {};

    // Where the variant is no rounding mode, it is small enough to pass for one.
    const auto as = [&](bool legal, FloatOperation::Kind kind, unsigned rd, unsigned rs1, unsigned rs2) {
        const bool fused = kind <= negated_multiply_add;
        const FloatOperation operation{kind, is_double, static_cast<std::uint8_t>(variant),
                                       static_cast<std::uint8_t>(fused ? first_float + f(31, 27) : 0)};
        return make(legal ? Opcode::floating : Opcode::illegal, rd, rs1, rs2, std::bit_cast<std::uint32_t>(operation));
    };
    const auto nth = [](FloatOperation::Kind first, unsigned n) {
        return static_cast<FloatOperation::Kind>(static_cast<unsigned>(first) + n);
    };
    if (f(6, 0) != 0x53) return as(true, nth(multiply_add, f(3, 2)), fd, fs1, fs2);
    if (f(31, 29) == 0) return as(f(31, 27) < 4, nth(add, f(28, 27)), fd, fs1, fs2);
    switch (f(31, 27)) {
        case 0x04:
            return as(variant < 3, nth(copy_sign, variant), fd, fs1, fs2);
        case 0x05:
            return as(variant < 2, nth(minimum, variant), fd, fs1, fs2);
        case 0x08:
            return as(selector == (is_double ? 0 : 1), from_other_format, fd, fs1, 0);
        case 0x0b:
            return as(selector == 0, square_root, fd, fs1, 0);
        case 0x14:
            return as(variant < 3, nth(less_or_equal, variant), xd, fs1, fs2);
        case 0x18:
            return as(selector < 4, nth(to_word, selector), xd, fs1, 0);
        case 0x1a:
            return as(selector < 4, nth(from_word, selector), fd, xs, 0);
        case 0x1c:
            return as(selector == 0 && variant < 2, nth(move_to_integer, variant), xd, fs1, 0);
        case 0x1e:
            return as(selector == 0 && variant == 0, move_from_integer, fd, xs, 0);
        default:
            return {};
    }
}

}  // namespace dlavp::cpu_host
