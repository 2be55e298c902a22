#pragma once

#include <algorithm>
#include <cstdint>

#include "dlavp/models/nvdla/arch/operation/common.h"

// The integer operations that every engine is built from.

namespace dlavp::datapath {

/// Clamps to a signed number of `bits` bits.
constexpr std::int64_t saturate(std::int64_t value, unsigned bits) {
    const std::int64_t most = (std::int64_t{1} << (bits - 1)) - 1;
    return std::clamp(value, -most - 1, most);
}

/// Keeps the low `bits` bits, as a signed number.
constexpr std::int64_t wrap(std::int64_t value, unsigned bits) { return (value << (64 - bits)) >> (64 - bits); }

/// Ties round away from zero, unlike ONNX QuantizeLinear, which rounds them to even.
constexpr std::int64_t shift_right_rounded(std::int64_t value, unsigned shift) {
    if (shift == 0) return value;
    if (shift >= 64) return 0;
    // A negative tie is lowered by one, so that the floor takes it away from zero. No product here reaches 2^63.
    const std::int64_t nudged = value - (value < 0 ? 1 : 0);
    return ((nudged >> (shift - 1)) + 1) >> 1;
}
static_assert(shift_right_rounded(-5, 1) == -3 && shift_right_rounded(5, 1) == 3 && shift_right_rounded(-5, 2) == -1);

/// `bits` is at most 32.
constexpr std::int64_t shift_left_saturated(std::int64_t value, unsigned shift, unsigned bits) {
    return saturate(saturate(value, bits) << std::min(shift, bits - 1), bits);
}
static_assert(shift_left_saturated(1, 63, 32) == INT32_MAX && shift_left_saturated(-1, 31, 32) == INT32_MIN);

/// A converter's result before it is saturated.
constexpr std::int64_t convert(std::int64_t value, const arch::Converter& converter) {
    return shift_right_rounded((value - converter.offset) * converter.scale, converter.shift);
}

constexpr unsigned element_bits(arch::Precision precision) { return 8 * arch::element_bytes(precision); }

}  // namespace dlavp::datapath
