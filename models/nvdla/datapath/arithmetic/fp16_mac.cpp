#include "dlavp/models/nvdla/datapath/arithmetic/fp16_mac.h"

#include <array>

namespace dlavp::datapath {
namespace {

struct CarrySave {
    std::uint32_t sum = 0;
    std::uint32_t carry = 0;
};

constexpr CarrySave add_three(std::uint32_t a, std::uint32_t b, std::uint32_t c) {
    return {a ^ b ^ c, ((a & b) | (c & (a | b))) << 1};
}

/// Four radix-4 Booth rows, from `first_row` on, reduced to two words. A negative row is stored inverted, and the one
/// that completes its negation rides in the spare low bits of the next.
CarrySave booth_half(std::uint32_t weight, std::uint32_t data, bool negate, unsigned first_row) {
    constexpr std::array<int, 8> digits{0, 1, 1, 2, -2, -1, -1, 0};
    std::array<std::uint32_t, 5> rows{};
    for (unsigned row = 0; row < 4; ++row) {
        const unsigned place = 2 * (first_row + row);
        const int digit = digits[(weight << 1) >> place & 7] * (negate ? -1 : 1);
        const std::uint32_t multiple = data * static_cast<std::uint32_t>(digit < 0 ? -digit : digit);
        rows[row] |= (digit < 0 ? ~multiple & 0xffff : multiple | 0x10000) << place;
        rows[row + 1] = (digit < 0 ? 1U : 0U) << place;
    }
    const CarrySave three = add_three(rows[0], rows[1], rows[2]);
    const CarrySave four = add_three(three.sum, three.carry, rows[3]);
    return add_three(four.sum, four.carry, rows[4]);
}

constexpr int accumulator_bits = 40;

/// Bits that a two's complement number needs.
int signed_width(std::int64_t value) {
    return static_cast<int>(std::bit_width(static_cast<std::uint64_t>(value < 0 ? ~value : value))) + 1;
}

}  // namespace

std::int32_t aligned_product(const MacFactor& weight, const MacFactor& data, unsigned shift) {
    if (shift >= 32) return 0;
    const bool negate = weight.negative != data.negative;
    const CarrySave low = booth_half(weight.significand, data.significand, negate, 0);
    const CarrySave high = booth_half(weight.significand, data.significand, negate, 4);
    const CarrySave partial = add_three(low.sum, low.carry, high.sum);
    const CarrySave words = add_three(partial.sum, partial.carry, high.carry);
    return static_cast<std::int32_t>((words.sum >> shift) + (words.carry >> shift) - (booth_bias >> shift));
}

void FloatAccumulator::add(const MacSum& sum) {
    if (sum.value == 0) return;
    const int lead = accumulator_bits - signed_width(sum.value);
    std::int64_t larger = sum.value << lead;
    std::int64_t smaller = mantissa_;
    int exponent = 4 * static_cast<int>(sum.coarse_exponent) + 51 - lead;
    int gap = exponent - exponent_;
    if (gap < 0) {
        std::swap(larger, smaller);
        exponent = exponent_;
        gap = -gap;
    }
    if (gap > accumulator_bits) smaller = gap = 0;

    // The exact total, with 16 more bits of which the last stands for all below it.
    constexpr int extra = 16;
    const std::int64_t aligned = (smaller << extra) >> gap;
    const bool inexact = (aligned << gap) != (smaller << extra);
    const std::int64_t total = (larger << extra) + (aligned | (inexact ? 1 : 0));
    const int growth = std::max(signed_width(total) - extra - accumulator_bits, 1 - accumulator_bits);
    const int excess = extra + growth;
    mantissa_ = excess >= 0 ? shift_right_rounded(total, static_cast<unsigned>(excess)) : total << -excess;
    exponent_ = mantissa_ == 0 ? 0 : exponent + growth;
    if (signed_width(mantissa_) > accumulator_bits) {
        mantissa_ >>= 1;
        ++exponent_;
    }
}

void FloatAccumulator::add_nan(Fp16 nan) {
    if (!nan_.is_nan()) nan_ = nan;
}

Fp32 FloatAccumulator::result() const {
    if (nan_.is_nan()) return float_cast<Fp32>(nan_);
    if (mantissa_ == 0) return {};
    const std::int64_t rounded = shift_right_rounded(mantissa_ < 0 ? -mantissa_ : mantissa_, 15);
    return Fp32::from_fields(mantissa_ < 0, exponent_ + 64 + static_cast<int>(rounded >> 24),
                             static_cast<std::uint64_t>(rounded));
}

}  // namespace dlavp::datapath
