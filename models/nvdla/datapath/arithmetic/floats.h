#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "dlavp/models/nvdla/datapath/arithmetic/integer.h"

// nv_full's floating point. It is not IEEE 754: results saturate at the largest finite number, infinity is an ordinary
// operand, only fp16 has subnormals, addition keeps no sticky bit, and a NaN's payload stays in the low bits.

namespace dlavp::datapath {

template <int exponent_width, int mantissa_width>
struct Float {
    static constexpr int mantissa_bits = mantissa_width;
    static constexpr int top_exponent = (1 << exponent_width) - 1;
    static constexpr int bias = top_exponent / 2;
    static constexpr std::uint32_t hidden_bit = 1U << mantissa_width;
    static constexpr std::uint32_t sign_bit = 1U << (exponent_width + mantissa_width);
    static constexpr bool has_subnormals = exponent_width == 5;

    std::uint32_t bits = 0;

    /// From a register or an element, which may have been sign-extended.
    static constexpr Float from_bits(std::int64_t raw) {
        return {static_cast<std::uint32_t>(raw) & (sign_bit | (sign_bit - 1))};
    }
    static constexpr Float from_fields(bool negative, int exponent, std::uint64_t mantissa) {
        return {(negative ? sign_bit : 0) | static_cast<std::uint32_t>(exponent) << mantissa_width |
                (static_cast<std::uint32_t>(mantissa) & (hidden_bit - 1))};
    }
    static constexpr Float zero(bool negative) { return from_fields(negative, 0, 0); }
    static constexpr Float largest(bool negative) { return from_fields(negative, top_exponent - 1, hidden_bit - 1); }

    constexpr bool operator==(const Float&) const = default;
    constexpr Float operator-() const { return {bits ^ sign_bit}; }
    constexpr bool negative() const { return (bits & sign_bit) != 0; }
    constexpr std::uint32_t magnitude() const { return bits & (sign_bit - 1); }
    constexpr int exponent() const { return static_cast<int>(magnitude() >> mantissa_width); }
    constexpr std::uint32_t mantissa() const { return bits & (hidden_bit - 1); }
    constexpr bool is_zero() const { return magnitude() == 0; }
    constexpr bool is_infinite() const { return exponent() == top_exponent && mantissa() == 0; }
    constexpr bool is_nan() const { return exponent() == top_exponent && mantissa() != 0; }
    constexpr bool is_subnormal() const { return has_subnormals && exponent() == 0; }

    /// The magnitude is significand() * 2^scale().
    constexpr std::uint64_t significand() const { return mantissa() | (is_zero() || is_subnormal() ? 0 : hidden_bit); }
    constexpr int scale() const { return (is_subnormal() ? 1 : exponent()) - bias - mantissa_width; }
};

using Fp16 = Float<5, 10>;
using Fp17 = Float<6, 10>;
using Fp32 = Float<8, 23>;

/// A negative `shift` goes left.
constexpr std::uint64_t shift_right_to_even(std::uint64_t value, int shift) {
    if (shift <= 0) return value << -shift;
    if (shift >= 64) return 0;
    return (value + (std::uint64_t{1} << (shift - 1)) - 1 + (value >> shift & 1)) >> shift;
}

/// Rounds to the format's precision a magnitude whose leading one has the biased `exponent`, and saturates.
template <typename F>
constexpr F round_normal(bool negative, int exponent, std::uint64_t magnitude) {
    const int width = static_cast<int>(std::bit_width(magnitude));
    const std::uint64_t rounded = shift_right_to_even(magnitude, width - 1 - F::mantissa_bits);
    exponent += static_cast<int>(rounded >> (F::mantissa_bits + 1));
    return exponent >= F::top_exponent ? F::largest(negative) : F::from_fields(negative, exponent, rounded);
}

/// The nearest float to magnitude * 2^scale.
template <typename F>
constexpr F nearest(bool negative, std::uint64_t magnitude, int scale) {
    if (magnitude == 0) return F::zero(negative);
    const int exponent = static_cast<int>(std::bit_width(magnitude)) - 1 + scale + F::bias;
    if (exponent > 0) return round_normal<F>(negative, exponent, magnitude);
    const std::uint64_t units = shift_right_to_even(magnitude, 1 - F::bias - F::mantissa_bits - scale);
    if (units == F::hidden_bit) return F::from_fields(negative, 1, 0);
    return F::from_fields(negative, 0, F::has_subnormals ? units : 0);
}

template <typename To, typename From>
constexpr To float_cast(From value) {
    if (value.is_nan()) return To::from_fields(value.negative(), To::top_exponent, value.mantissa());
    if (value.is_infinite()) return To::largest(value.negative());
    if constexpr (To::mantissa_bits >= From::mantissa_bits && To::bias >= From::bias) {
        if (value.exponent() != 0) {  // There is nothing to round.
            return To::from_fields(value.negative(), value.exponent() - From::bias + To::bias,
                                   value.mantissa() << (To::mantissa_bits - From::mantissa_bits));
        }
    }
    return nearest<To>(value.negative(), value.significand(), value.scale());
}

constexpr Fp16 to_fp16(std::int64_t value) {
    return nearest<Fp16>(value < 0, static_cast<std::uint64_t>(value < 0 ? -value : value), 0);
}

constexpr std::int64_t to_int16(Fp16 value) {
    if (value.is_nan()) return INT16_MIN;
    const auto scaled = static_cast<std::int64_t>(value.significand() << (value.scale() + 24));
    return saturate(shift_right_rounded(value.negative() ? -scaled : scaled, 24), 16);
}

template <int e, int m>
constexpr Float<e, m> operator+(Float<e, m> a, Float<e, m> b) {
    using F = Float<e, m>;
    if (a.is_nan()) return a;
    if (b.is_nan()) return b;
    if (a.magnitude() < b.magnitude()) std::swap(a, b);
    constexpr int guard_bits = m + 2;
    constexpr int width = m + 1 + guard_bits;
    const std::uint64_t larger = a.significand() << guard_bits;
    const std::uint64_t smaller = (b.significand() << guard_bits) >> std::min(a.exponent() - b.exponent(), 63);
    const std::uint64_t sum = a.negative() == b.negative() ? larger + smaller : larger - smaller;
    const int growth = static_cast<int>(std::bit_width(sum)) - width;
    if (sum == 0 || a.exponent() + growth <= 0) return F::zero(a.negative());
    return round_normal<F>(a.negative(), a.exponent() + growth, growth > 0 ? sum >> 1 : sum);
}

template <int e, int m>
constexpr Float<e, m> operator-(Float<e, m> a, Float<e, m> b) {
    return a + -b;
}

template <int e, int m>
constexpr Float<e, m> operator*(Float<e, m> a, Float<e, m> b) {
    using F = Float<e, m>;
    if (a.is_nan()) return a;
    if (b.is_nan()) return b;
    const bool negative = a.negative() != b.negative();
    const int exponent = a.exponent() + b.exponent() - F::bias;
    if (a.is_zero() || b.is_zero() || exponent < 0) return F::zero(negative);
    const std::uint64_t product = a.significand() * b.significand();
    const F result = round_normal<F>(negative, exponent + static_cast<int>(product >> (2 * m + 1)), product);
    return result.exponent() == 0 ? F::zero(negative) : result;
}

/// Orders -0 below +0. A NaN wins, the first before the second.
template <typename F>
constexpr F extreme(F a, F b, bool greatest) {
    if (a.is_nan()) return a;
    if (b.is_nan()) return b;
    const auto rank = [](F value) { return value.negative() ? -1 - std::int64_t{value.magnitude()} : value.bits; };
    return (rank(a) > rank(b)) == greatest ? a : b;
}

template <typename F>
constexpr F flush_nan(F value, bool flush) {
    return flush && value.is_nan() ? F{} : value;
}

}  // namespace dlavp::datapath
