#include "dlavp/compiler/quantise/lower/numbers.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "dlavp/firmware/loadable/half.h"

namespace dlavp::compiler {
namespace {

template <typename Integer>
Integer nearest_integer(double value) {
    using Limits = std::numeric_limits<Integer>;
    return std::isnan(value)
               ? 0
               : static_cast<Integer>(std::llround(std::clamp<double>(value, Limits::min(), Limits::max())));
}

}  // namespace

std::int8_t to_int8(double value) { return nearest_integer<std::int8_t>(value); }
std::int16_t to_int16(double value) { return nearest_integer<std::int16_t>(value); }
std::int32_t to_int32(double value) { return nearest_integer<std::int32_t>(value); }

std::int16_t to_half(float value) {
    if (std::isnan(value)) return 0;
    // Adding 0 makes a negative zero positive.
    return static_cast<std::int16_t>(loadable::to_half(std::clamp(value, -largest_half, largest_half) + 0.0F));
}

float from_half(std::int16_t bits) { return loadable::from_half(static_cast<std::uint16_t>(bits)); }

Bytes to_halves(std::span<const float> values) {
    Bytes bytes(2 * values.size());
    for (std::size_t i = 0; i < values.size(); ++i) {
        const std::int16_t half = to_half(values[i]);
        std::memcpy(&bytes[2 * i], &half, sizeof half);
    }
    return bytes;
}

// Six bits of exponent and ten of fraction, with ties to even.
std::uint32_t to_float17(float value) {
    constexpr int dropped = 13;
    constexpr std::uint32_t exponent_bias = 31;
    const auto bits = std::bit_cast<std::uint32_t>(value);
    return ((bits + (1U << (dropped - 1)) - 1 + (bits >> dropped & 1)) >> dropped) - ((127 - exponent_bias) << 10);
}

int factor_shift(double largest_factor) {
    constexpr int most = 46;
    int shift = 0;
    while (shift < most && std::ldexp(largest_factor, shift + 1) <= INT16_MAX) ++shift;
    return shift;
}

int addend_shift(double largest_addend) {
    constexpr int most = 16;
    int shift = 0;
    while (shift < most && std::ldexp(largest_addend, -shift) > INT16_MAX) ++shift;
    return shift;
}

arch::Converter output_converter(double ratio, std::int32_t zero_point, double addend) {
    const int shift = factor_shift(ratio);
    const std::int16_t scale = std::max<std::int16_t>(to_int16(std::ldexp(ratio, shift)), 1);
    return {to_int32(-addend - std::ldexp(zero_point, shift) / scale), scale, static_cast<std::uint32_t>(shift)};
}

}  // namespace dlavp::compiler
