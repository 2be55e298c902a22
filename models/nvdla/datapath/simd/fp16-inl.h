// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_FP16) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_FP16
#undef DLAVP_SIMD_FP16
#else
#define DLAVP_SIMD_FP16
#endif

#include <hwy/highway.h>

#include "dlavp/models/nvdla/datapath/simd/kernels.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::fp16 {

namespace hn = hwy::HWY_NAMESPACE;

using Tag = hn::CappedTag<std::uint32_t, float_kernels>;
using SignedTag = hn::RebindToSigned<Tag>;
using Words = hn::Vec<Tag>;

struct CarrySave {
    Words sum;
    Words carry;
};

HWY_INLINE CarrySave add_three(Words a, Words b, Words c) {
    const Words differ = a ^ b;
    return {differ ^ c, hn::ShiftLeft<1>((a & b) | (differ & c))};
}

/// As in `aligned_product`, which defines the rows and the tree.
HWY_INLINE CarrySave booth_half(Words digits, Words negatives, Words data, std::uint32_t first_row) {
    Words rows[5];
    rows[0] = hn::Zero(Tag());
#pragma GCC unroll 4
    for (std::uint32_t row = 0; row < 4; ++row) {
        const std::uint32_t place = 2 * (first_row + row);
        const Words negative = negatives & hn::Set(Tag(), 1U << place);
        const Words multiple = (digits & hn::Set(Tag(), 3U << place)) * data;
        const Words inversion = hn::ShiftLeft<17>(negative) - negative;
        rows[row] = rows[row] | (multiple ^ hn::Set(Tag(), 0x10000U << place) ^ inversion);
        rows[row + 1] = negative;
    }
    const CarrySave three = add_three(rows[0], rows[1], rows[2]);
    const CarrySave four = add_three(three.sum, three.carry, rows[3]);
    return add_three(four.sum, four.carry, rows[4]);
}

HWY_INLINE hn::Vec<SignedTag> aligned_products(Words digits, const MacFactor& data, Words shift) {
    const Words negatives = hn::ShiftRightSame(digits, data.negative ? 17 : 16);
    const Words significand = hn::Set(Tag(), data.significand);
    const CarrySave low = booth_half(digits, negatives, significand, 0);
    const CarrySave high = booth_half(digits, negatives, significand, 4);
    const CarrySave partial = add_three(low.sum, low.carry, high.sum);
    const CarrySave words = add_three(partial.sum, partial.carry, high.carry);
    const Words bits = shift & hn::Set(Tag(), 31);
    const Words products = (words.sum >> bits) + (words.carry >> bits) - (hn::Set(Tag(), booth_bias) >> bits);
    return hn::BitCast(SignedTag(), hn::IfThenElseZero(bits == shift, products));
}

inline void multiply_floats(std::span<const FloatTerm> terms, MacSum* sums) {
    constexpr std::size_t lanes = hn::MaxLanes(Tag());
    for (std::size_t first = 0; first < float_kernels; first += lanes) {
        Words largest = hn::Set(Tag(), BoothWeights::exponent_offset);
        for (const FloatTerm& term : terms) {
            const Words exponents = hn::LoadU(Tag(), &term.weights->exponents[first]);
            largest = hn::Max(largest, exponents + hn::Set(Tag(), term.data.coarse_exponent));
        }
        // Sixty-four products can exceed 32 bits, so the sum is kept modulo 2^32 and, roughly, in units of 2^8.
        auto modular = hn::Zero(SignedTag());
        auto coarse = hn::Zero(SignedTag());
        for (const FloatTerm& term : terms) {
            const Words exponents = hn::LoadU(Tag(), &term.weights->exponents[first]);
            const Words shift = hn::ShiftLeft<2>(largest - exponents - hn::Set(Tag(), term.data.coarse_exponent));
            const auto products = aligned_products(hn::LoadU(Tag(), &term.weights->digits[first]), term.data, shift);
            modular = modular + products;
            coarse = coarse + hn::ShiftRight<8>(products);
        }
        HWY_ALIGN std::int32_t remainders[lanes];
        HWY_ALIGN std::int32_t multiples[lanes];
        HWY_ALIGN std::uint32_t exponents[lanes];
        hn::Store(modular - hn::ShiftLeft<8>(coarse), SignedTag(), remainders);
        hn::Store(coarse, SignedTag(), multiples);
        hn::Store(largest, Tag(), exponents);
        for (std::size_t i = 0; i < lanes; ++i) {
            sums[first + i] = {std::int64_t{multiples[i]} * 256 + remainders[i],
                               exponents[i] - BoothWeights::exponent_offset};
        }
    }
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::fp16
HWY_AFTER_NAMESPACE();
#endif
#endif
