#pragma once

#include <bit>
#include <cstdint>

#include "dlavp/models/cpu_host/hart/float_arithmetic.h"
#include "dlavp/models/cpu_host/hart/instruction.h"

namespace dlavp::cpu_host {

/// An instruction of F or D keeps this in the place of its immediate.
struct FloatOperation {
    /// Neighbours are in the order of their encodings.
    // clang-format off
    enum class Kind : std::uint8_t {
        multiply_add, multiply_subtract, negated_multiply_subtract, negated_multiply_add,
        add, subtract, multiply, divide, square_root, from_other_format,
        to_word, to_unsigned_word, to_long, to_unsigned_long,
        from_word, from_unsigned_word, from_long, from_unsigned_long,
        copy_sign, copy_negated_sign, xor_sign, minimum, maximum, less_or_equal, less, equal,
        move_to_integer, classify, move_from_integer,
    };
    // clang-format on
    static constexpr std::uint8_t dynamic_rounding = 7;

    Kind kind = Kind::add;
    bool is_double = false;
    std::uint8_t rounding = 0;
    std::uint8_t rs3 = 0;
};

inline FloatOperation float_operation(const Instruction& instruction) {
    return std::bit_cast<FloatOperation>(instruction.immediate);
}

/// A register holds a single below 32 ones, which make it a NaN as a double.
constexpr std::uint64_t boxed(std::uint64_t single) { return single | ~std::uint64_t{UINT32_MAX}; }

/// Takes the contents of the source registers, returns that of the destination, and adds to `flags`.
std::uint64_t execute_float(FloatOperation operation, ieee::Rounding rounding, std::uint64_t a, std::uint64_t b,
                            std::uint64_t c, std::uint8_t& flags);

}  // namespace dlavp::cpu_host
