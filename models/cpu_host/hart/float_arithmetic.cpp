#include "dlavp/models/cpu_host/hart/float_arithmetic.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace dlavp::cpu_host::ieee {
namespace {

using Wide = __uint128_t;

/// A finite number is significand * 2^exponent. An odd significand of over 60 bits may stand for a little more.
struct Number {
    enum class Kind { zero, finite, infinite, nan };

    Kind kind = Kind::nan;
    bool negative = false;
    int exponent = 0;
    Wide significand = 0;
};
using enum Number::Kind;

int top_bit(Wide value) {
    const auto high = static_cast<std::uint64_t>(value >> 64);
    return high != 0 ? 127 - std::countl_zero(high) : 63 - std::countl_zero(static_cast<std::uint64_t>(value));
}

Number with_top_bit(Number number, int bit) {
    const int shift = bit - top_bit(number.significand);
    return {finite, number.negative, number.exponent - shift, number.significand << shift};
}

/// Whatever is shifted out leaves the lowest bit set.
Wide shift_right_sticky(Wide value, int shift) {
    if (shift >= 128) return value != 0 ? 1 : 0;
    return value >> shift | ((value & ((Wide{1} << shift) - 1)) != 0 ? 1 : 0);
}

Number unpack(Format format, std::uint64_t bits, std::uint8_t& flags) {
    const bool negative = (bits & format.sign()) != 0;
    const std::uint64_t magnitude = bits & (format.sign() - 1);
    if (magnitude > format.infinity()) {
        if (magnitude < format.canonical_nan()) flags |= invalid;
        return {};
    }
    if (magnitude == 0 || magnitude == format.infinity()) return {magnitude == 0 ? zero : infinite, negative};
    const auto field = static_cast<int>(magnitude >> format.fraction_bits);
    return {finite, negative, std::max(field, 1) - format.bias() - format.fraction_bits,
            magnitude % format.least_normal() + (field != 0 ? format.least_normal() : 0)};
}

Number unpack(Arithmetic& arithmetic, std::uint64_t bits) { return unpack(arithmetic.format, bits, arithmetic.flags); }

Number invalid_result(Arithmetic& arithmetic) {
    arithmetic.flags |= invalid;
    return {};
}

struct Rounded {
    Wide multiples = 0;
    bool changed = false;
};

bool rounds_outward(Rounding rounding, bool negative) { return rounding == (negative ? Rounding::down : Rounding::up); }

/// Rounds a number's magnitude to multiples of 2^exponent.
Rounded round_to(const Number& number, int exponent, Rounding rounding) {
    const int shift = exponent - number.exponent - 2;
    const Wide quarters = shift < 0 ? number.significand << -shift : shift_right_sticky(number.significand, shift);
    const auto rest = static_cast<unsigned>(quarters % 4);
    const Wide kept = quarters / 4;
    bool away = rest != 0 && rounds_outward(rounding, number.negative);
    if (rounding == Rounding::nearest_even) away = rest > 2 || (rest == 2 && kept % 2 != 0);
    if (rounding == Rounding::nearest_away) away = rest >= 2;
    return {kept + (away ? 1 : 0), rest != 0};
}

std::uint64_t pack(Arithmetic& arithmetic, const Number& number) {
    const Format format = arithmetic.format;
    const Rounding rounding = arithmetic.rounding;
    const std::uint64_t sign = number.negative ? format.sign() : 0;
    if (number.kind == nan) return format.canonical_nan();
    if (number.kind != finite) return sign | (number.kind == zero ? 0 : format.infinity());

    const int least = 1 - format.bias();
    const int exponent = number.exponent + top_bit(number.significand);
    const int stored = std::max(exponent, least);
    const Rounded rounded = round_to(number, stored - format.fraction_bits, rounding);
    // The leading one adds to the exponent's field, and so does a carry out of the fraction.
    const Wide magnitude = (static_cast<Wide>(stored - least) << format.fraction_bits) + rounded.multiples;
    if (magnitude >= format.infinity()) {
        arithmetic.flags |= overflow | inexact;
        const bool to_infinity = rounding == Rounding::nearest_even || rounding == Rounding::nearest_away ||
                                 rounds_outward(rounding, number.negative);
        return sign | (format.infinity() - (to_infinity ? 0 : 1));
    }
    if (rounded.changed) arithmetic.flags |= inexact;
    if (rounded.changed && exponent < least) {
        const Wide unbounded = round_to(number, exponent - format.fraction_bits, rounding).multiples;
        if (exponent + top_bit(unbounded) - format.fraction_bits < least) arithmetic.flags |= underflow;
    }
    return sign | static_cast<std::uint64_t>(magnitude);
}

Number product(Arithmetic& arithmetic, const Number& a, const Number& b) {
    const bool negative = a.negative != b.negative;
    const bool has_zero = a.kind == zero || b.kind == zero;
    if (a.kind == nan || b.kind == nan) return {};
    if (a.kind == infinite || b.kind == infinite)
        return has_zero ? invalid_result(arithmetic) : Number{infinite, negative};
    return {has_zero ? zero : finite, negative, a.exponent + b.exponent, a.significand * b.significand};
}

Number sum(Arithmetic& arithmetic, Number a, Number b) {
    const bool opposed = a.negative != b.negative;
    const Number cancelled{zero, arithmetic.rounding == Rounding::down};
    if (a.kind == nan || b.kind == nan) return {};
    if (a.kind == infinite && b.kind == infinite && opposed) return invalid_result(arithmetic);
    if (a.kind == zero && b.kind == zero && opposed) return cancelled;
    if (a.kind == infinite || b.kind == zero) return a;
    if (b.kind == infinite || a.kind == zero) return b;

    // Even a product then has 20 spare bits, so bits are lost only where little can cancel.
    a = with_top_bit(a, 125);
    b = with_top_bit(b, 125);
    if (std::pair(a.exponent, a.significand) < std::pair(b.exponent, b.significand)) std::swap(a, b);
    const Wide aligned = shift_right_sticky(b.significand, a.exponent - b.exponent);
    a.significand = opposed ? a.significand - aligned : a.significand + aligned;
    return a.significand == 0 ? cancelled : a;
}

Number quotient(Arithmetic& arithmetic, Number a, Number b) {
    const bool negative = a.negative != b.negative;
    if (a.kind == nan || b.kind == nan) return {};
    if (a.kind == b.kind && a.kind != finite) return invalid_result(arithmetic);
    if (a.kind == finite && b.kind == zero) arithmetic.flags |= divide_by_zero;
    if (a.kind == infinite || b.kind == zero) return {infinite, negative};
    if (a.kind == zero || b.kind == infinite) return {zero, negative};
    a = with_top_bit(a, 125);
    b = with_top_bit(b, 62);
    const Wide whole = a.significand / b.significand;
    return {finite, negative, a.exponent - b.exponent, whole | (whole * b.significand != a.significand ? 1 : 0)};
}

Number root(Arithmetic& arithmetic, Number a) {
    if (a.kind == nan || a.kind == zero) return a;
    if (a.negative) return invalid_result(arithmetic);
    if (a.kind == infinite) return a;
    a = with_top_bit(a, 124);
    if (a.exponent % 2 != 0) a = with_top_bit(a, 125);
    Wide whole = 0;
    for (Wide bit = Wide{1} << 62; bit != 0; bit /= 2) {
        if ((whole + bit) * (whole + bit) <= a.significand) whole += bit;
    }
    return {finite, false, a.exponent / 2, whole | (whole * whole != a.significand ? 1 : 0)};
}

}  // namespace

std::uint64_t Arithmetic::add(std::uint64_t a, std::uint64_t b) {
    return pack(*this, sum(*this, unpack(*this, a), unpack(*this, b)));
}

std::uint64_t Arithmetic::multiply(std::uint64_t a, std::uint64_t b) {
    return pack(*this, product(*this, unpack(*this, a), unpack(*this, b)));
}

std::uint64_t Arithmetic::multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c) {
    return pack(*this, sum(*this, product(*this, unpack(*this, a), unpack(*this, b)), unpack(*this, c)));
}

std::uint64_t Arithmetic::divide(std::uint64_t a, std::uint64_t b) {
    return pack(*this, quotient(*this, unpack(*this, a), unpack(*this, b)));
}

std::uint64_t Arithmetic::square_root(std::uint64_t a) { return pack(*this, root(*this, unpack(*this, a))); }

Order Arithmetic::compare(std::uint64_t a, std::uint64_t b, bool quiet) {
    const Number first = unpack(*this, a);
    const Number second = unpack(*this, b);
    if (first.kind == nan || second.kind == nan) {
        if (!quiet) flags |= invalid;
        return Order::unordered;
    }
    const auto rank = [&](std::uint64_t bits) {
        const auto magnitude = static_cast<std::int64_t>(bits & (format.sign() - 1));
        return (bits & format.sign()) != 0 ? -magnitude : magnitude;
    };
    if (rank(a) == rank(b)) return Order::equal;
    return rank(a) < rank(b) ? Order::less : Order::greater;
}

std::uint64_t Arithmetic::extreme(std::uint64_t a, std::uint64_t b, bool greatest) {
    const Order order = compare(a, b, true);
    if (order == Order::equal) return greatest ? a & b : a | b;
    if (order != Order::unordered) return (order == Order::greater) == greatest ? a : b;
    if (unpack(*this, a).kind != nan) return a;
    return unpack(*this, b).kind != nan ? b : format.canonical_nan();
}

std::uint64_t Arithmetic::classify(std::uint64_t a) const {
    const std::uint64_t magnitude = a & (format.sign() - 1);
    if (magnitude > format.infinity()) return magnitude < format.canonical_nan() ? 1U << 8 : 1U << 9;
    const int size = (magnitude != 0 ? 1 : 0) + (magnitude >= format.least_normal() ? 1 : 0) +
                     (magnitude == format.infinity() ? 1 : 0);
    return 1U << ((a & format.sign()) != 0 ? 3 - size : 4 + size);
}

std::uint64_t Arithmetic::convert(Format from, std::uint64_t a) { return pack(*this, unpack(from, a, flags)); }

std::uint64_t Arithmetic::from_integer(std::uint64_t value, bool is_signed) {
    const bool negative = is_signed && static_cast<std::int64_t>(value) < 0;
    return pack(*this, {value == 0 ? zero : finite, negative, 0, negative ? -value : value});
}

std::uint64_t Arithmetic::to_integer(std::uint64_t a, int bits, bool is_signed) {
    const Number number = unpack(*this, a);
    if (number.kind == zero) return 0;
    const Wide beyond = Wide{1} << (is_signed ? bits - 1 : bits);
    const Wide most_negative = is_signed ? beyond : 0;
    const Wide limit = number.negative ? most_negative : beyond - 1;
    const bool huge = number.kind != finite || number.exponent > 64;
    const Rounded rounded = huge ? Rounded{limit + 1} : round_to(number, 0, rounding);
    if (rounded.multiples > limit) flags |= invalid;
    if (rounded.multiples <= limit && rounded.changed) flags |= inexact;
    const auto magnitude = static_cast<std::uint64_t>(std::min(rounded.multiples, limit));
    return number.negative ? -magnitude : magnitude;
}

}  // namespace dlavp::cpu_host::ieee
