#pragma once

#include <cstdint>

// IEEE 754 arithmetic on bit patterns, in integers alone. It makes RISC-V's choices where the standard leaves one:
// every NaN result is the canonical one, tininess is detected after rounding, and conversions to integers saturate.
namespace dlavp::cpu_host::ieee {

struct Format {
    int exponent_bits = 0;
    int fraction_bits = 0;

    constexpr int bias() const { return (1 << (exponent_bits - 1)) - 1; }
    constexpr std::uint64_t sign() const { return std::uint64_t{1} << (exponent_bits + fraction_bits); }
    constexpr std::uint64_t least_normal() const { return std::uint64_t{1} << fraction_bits; }
    constexpr std::uint64_t infinity() const { return sign() - least_normal(); }
    constexpr std::uint64_t canonical_nan() const { return infinity() | least_normal() / 2; }
};

inline constexpr Format binary32{8, 23};
inline constexpr Format binary64{11, 52};

/// The values are those of the register frm.
enum class Rounding : std::uint8_t { nearest_even, toward_zero, down, up, nearest_away };

/// These are the bits of the register fflags.
enum Flag : std::uint8_t { inexact = 1, underflow = 2, overflow = 4, divide_by_zero = 8, invalid = 16 };

enum class Order { less, equal, greater, unordered };

/// Each operation adds to `flags`.
struct Arithmetic {
    Format format{};
    Rounding rounding = Rounding::nearest_even;
    std::uint8_t flags = 0;

    std::uint64_t add(std::uint64_t a, std::uint64_t b);
    std::uint64_t multiply(std::uint64_t a, std::uint64_t b);
    std::uint64_t multiply_add(std::uint64_t a, std::uint64_t b, std::uint64_t c);
    std::uint64_t divide(std::uint64_t a, std::uint64_t b);
    std::uint64_t square_root(std::uint64_t a);

    /// A quiet comparison objects only to signalling NaNs.
    Order compare(std::uint64_t a, std::uint64_t b, bool quiet);
    /// A number wins over a NaN, and -0 lies below +0.
    std::uint64_t extreme(std::uint64_t a, std::uint64_t b, bool greatest);
    /// Returns the one bit that fclass sets.
    std::uint64_t classify(std::uint64_t a) const;

    std::uint64_t convert(Format from, std::uint64_t a);
    std::uint64_t from_integer(std::uint64_t value, bool is_signed);
    std::uint64_t to_integer(std::uint64_t a, int bits, bool is_signed);
};

}  // namespace dlavp::cpu_host::ieee
