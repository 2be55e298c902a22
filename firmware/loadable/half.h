#pragma once

#include <stdint.h>

// IEEE 754 binary16, in integer arithmetic because the host has no floating-point unit.
namespace dlavp::loadable {

enum class Ties { to_even, away_from_zero };

constexpr float from_half(uint16_t half) {
    const uint32_t sign = (half & 0x8000U) << 16;
    uint32_t rest = half & 0x7fffU;
    uint32_t exponent_gap = rest >= 0x7c00 ? 224 : 112;
    if (rest == 0) return __builtin_bit_cast(float, sign);
    for (; rest < 0x400; rest <<= 1) --exponent_gap;
    return __builtin_bit_cast(float, sign | ((rest << 13) + (exponent_gap << 23)));
}

constexpr uint16_t to_half(float value, Ties ties = Ties::to_even) {
    const auto bits = __builtin_bit_cast(uint32_t, value);
    const uint32_t sign = bits >> 16 & 0x8000;
    const uint32_t exponent = bits >> 23 & 0xff;
    const uint32_t fraction = bits & 0x7fffff;
    if (exponent > 142) return sign | (exponent == 0xff && fraction != 0 ? 0x7e00 : 0x7c00);
    if (exponent < 102) return sign;

    const bool normal = exponent > 112;
    const uint32_t wide = normal ? (exponent - 112) << 23 | fraction : 0x800000 | fraction;
    const uint32_t dropped = normal ? 13 : 126 - exponent;
    const uint32_t stays_on_tie = ties == Ties::to_even ? ~wide >> dropped & 1 : 0;
    return sign | (wide + (1U << (dropped - 1)) - stays_on_tie) >> dropped;
}

static_assert(to_half(1 + 0x1p-11F) == 0x3c00 && to_half(1 + 0x1p-11F, Ties::away_from_zero) == 0x3c01);
static_assert(to_half(65520.0F) == 0x7c00 && to_half(0x1p-24F) == 1 && from_half(0x8001) == -0x1p-24F);

}  // namespace dlavp::loadable
