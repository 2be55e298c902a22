#pragma once

#include <cstdint>

#include "dlavp/models/nvdla/datapath/arithmetic/floats.h"

// How CMAC multiplies fp16 numbers and CACC sums them. An atomic operation aligns its products to the largest, in steps
// of four bits, and adds them as integers. The result therefore depends on which products share an operation.

namespace dlavp::datapath {

/// A factor as CMAC holds it: the low two bits of the exponent have gone into the significand.
struct MacFactor {
    std::uint32_t significand = 0;
    std::uint32_t coarse_exponent = 0;
    bool negative = false;
};

constexpr MacFactor mac_factor(Fp16 value) {
    const int fine = value.is_subnormal() ? 1 : value.exponent() % 4;
    return {static_cast<std::uint32_t>(value.significand() << fine), static_cast<std::uint32_t>(value.exponent() / 4),
            value.negative()};
}

/// What the eight Booth rows add up to when the product is zero.
inline constexpr std::uint32_t booth_bias = 0x5555'0000;

/// The product of two non-zero factors, shifted right. The multiplier's sum and carry words are shifted separately, so
/// the result can be one off that of shifting the true product.
std::int32_t aligned_product(const MacFactor& weight, const MacFactor& data, unsigned shift);

/// One atomic operation's result: value * 2^(4 * coarse_exponent - 50).
struct MacSum {
    std::int64_t value = 0;
    std::uint32_t coarse_exponent = 0;
};

/// CACC's running sum: a 40-bit two's complement mantissa and an 8-bit exponent.
class FloatAccumulator {
public:
    void add(const MacSum& sum);
    /// The first NaN is the result.
    void add_nan(Fp16 nan);
    Fp32 result() const;

private:
    std::int64_t mantissa_ = 0;
    int exponent_ = 0;
    Fp16 nan_{};
};

}  // namespace dlavp::datapath
