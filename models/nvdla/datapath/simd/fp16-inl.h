// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_FP16) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_FP16
#undef DLAVP_SIMD_FP16
#else
#define DLAVP_SIMD_FP16
#endif

#include <hwy/highway.h>

#include <bit>

#include "dlavp/models/nvdla/datapath/simd/kernels.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::fp16 {

namespace hn = hwy::HWY_NAMESPACE;

using ShortTag = hn::CappedTag<std::uint16_t, float_kernels>;
using WordTag = hn::Repartition<std::uint32_t, ShortTag>;
using SignedTag = hn::RebindToSigned<ShortTag>;
using SumTag = hn::RebindToSigned<WordTag>;
using Shorts = hn::Vec<ShortTag>;
using Words = hn::Vec<WordTag>;
using Sums = hn::Vec<SumTag>;

constexpr std::size_t short_lanes = hn::MaxLanes(ShortTag());
constexpr std::size_t word_lanes = short_lanes / 2;
/// So many products of 28 bits and a sign fit a word.
constexpr std::size_t terms_in_a_word = 8;
constexpr std::uint32_t booth_rows = 8;
constexpr std::uint32_t rows_in_a_half = booth_rows / 2;

template <typename Tag>
struct CarrySave {
    hn::Vec<Tag> sum;
    hn::Vec<Tag> carry;
};

template <typename Tag>
HWY_INLINE CarrySave<Tag> add_three(Tag, hn::Vec<Tag> a, hn::Vec<Tag> b, hn::Vec<Tag> c) {
    const auto differ = a ^ b;
    const auto carry = (a & b) | (differ & c);
    return {differ ^ c, carry + carry};
}

/// A half of `aligned_product`'s rows: four multiples of the data, and the one that completes the last's negation.
template <typename Tag, typename Row>
HWY_INLINE CarrySave<Tag> add_half(Tag d, Row row, std::uint32_t first, hn::Vec<Tag> completion) {
    const CarrySave<Tag> three = add_three(d, row(first), row(first + 1), row(first + 2));
    const CarrySave<Tag> four = add_three(d, three.sum, three.carry, row(first + 3));
    return add_three(d, four.sum, four.carry, completion);
}

/// The two words of `aligned_product`, which defines the rows and the tree, as far as the lanes are wide.
template <typename Tag, typename Row>
HWY_INLINE CarrySave<Tag> booth_words(Tag d, Row row, hn::Vec<Tag> low_completion, hn::Vec<Tag> high_completion) {
    const CarrySave<Tag> low = add_half(d, row, 0, low_completion);
    const CarrySave<Tag> high = add_half(d, row, rows_in_a_half, high_completion);
    const CarrySave<Tag> partial = add_three(d, low.sum, low.carry, high.sum);
    return add_three(d, partial.sum, partial.carry, high.carry);
}

HWY_INLINE Shorts set_shorts(std::uint32_t value) { return hn::Set(ShortTag(), static_cast<std::uint16_t>(value)); }

HWY_INLINE Words widen(Shorts values, std::size_t half) {
    const hn::Half<ShortTag> d;
    return hn::PromoteTo(WordTag(), half == 0 ? hn::LowerHalf(d, values) : hn::UpperHalf(d, values));
}

/// A vector in memory.
struct Stored {
    alignas(short_lanes * sizeof(std::uint16_t)) std::uint16_t lanes[short_lanes];

    HWY_INLINE void set(Shorts values) { hn::Store(values, ShortTag(), lanes); }
    HWY_INLINE Shorts get() const { return hn::Load(ShortTag(), lanes); }
};

/// One weight of `short_lanes` kernels, with all that does not depend on the data worked out.
struct BoothWeights {
    /// With this added to theirs, no product with a zero weight is ever the largest.
    static constexpr std::uint32_t exponent_offset = 8;

    /// Where a negative row differs from its multiple depends on the data's sign.
    struct Negation {
        Stored flips[booth_rows];  ///< Each inverts its row, and completes the row before.
        Stored last_rows[2];       ///< Each has the bit of a half's last row.
        Stored rows;               ///< Bit 2i is set if row i is negative.
    };

    Stored exponents;
    Stored present;                  ///< It is all ones, or all zeros for a zero weight.
    Stored significands;             ///< They are signed, in two's complement.
    Stored multipliers[booth_rows];  ///< Each is the magnitude of a radix-4 digit, in its place.
    Negation negations[2];           ///< The second is for negative data.

    /// This follows `mac_factor`. A digit is b0 + b1 - 2 * b2, from three neighbouring bits of the significand.
    HWY_INLINE void recode(Shorts bits) {
        const Shorts zero = hn::Zero(ShortTag());
        const Shorts exponent = hn::ShiftRight<Fp16::mantissa_bits>(bits) & set_shorts(Fp16::top_exponent);
        const Shorts fine = hn::Max(exponent, set_shorts(1));
        Shorts significand = (bits & set_shorts(Fp16::hidden_bit - 1)) |
                             hn::IfThenZeroElse(exponent == zero, set_shorts(Fp16::hidden_bit));
        significand = hn::IfThenElse(hn::TestBit(fine, set_shorts(1)), hn::ShiftLeft<1>(significand), significand);
        significand = hn::IfThenElse(hn::TestBit(fine, set_shorts(2)), hn::ShiftLeft<2>(significand), significand);
        const Shorts negative = hn::VecFromMask(ShortTag(), hn::TestBit(bits, set_shorts(Fp16::sign_bit)));
        present.set(hn::IfThenZeroElse(significand == zero, hn::Not(zero)));
        exponents.set(present.get() & (hn::ShiftRight<2>(exponent) + set_shorts(exponent_offset)));
        significands.set((significand ^ negative) - negative);

        const Shorts even_bits = set_shorts(0x5555);
        const Shorts b1 = significand & even_bits;
        const Shorts b2 = hn::ShiftRight<1>(significand) & even_bits;
        const Shorts ones = (hn::ShiftLeft<1>(significand) & even_bits) ^ b1;
        const Shorts twos = hn::AndNot(ones, b1 ^ b2);
#pragma GCC unroll 8
        for (std::uint32_t row = 0; row < booth_rows; ++row)
            multipliers[row].set((ones | hn::ShiftLeft<1>(twos)) & set_shorts(3U << 2 * row));
        negate(negations[0], (ones | twos) & (b2 ^ negative));
        negate(negations[1], hn::AndNot(b2 ^ negative, ones | twos));
    }

    HWY_INLINE static void negate(Negation& negation, Shorts rows) {
        const auto bit = [&](std::uint32_t row) HWY_ATTR { return rows & set_shorts(1U << 2 * row); };
        negation.rows.set(rows);
#pragma GCC unroll 8
        for (std::uint32_t row = 0; row < booth_rows; ++row) {
            const Shorts inversion = hn::Zero(ShortTag()) - bit(row);
            negation.flips[row].set(row % rows_in_a_half == 0 ? inversion : inversion | bit(row - 1));
        }
        negation.last_rows[0].set(bit(rows_in_a_half - 1));
        negation.last_rows[1].set(bit(booth_rows - 1));
    }
};

/// Half of the products, where some are shifted by more than 16 bits.
HWY_NOINLINE inline Sums far_shifted(const BoothWeights& weights, FloatFactor data, Shorts gaps, std::size_t half) {
    const WordTag d;
    const Words negatives = widen(weights.negations[data.negative].rows.get(), half);
    const auto bit = [&](std::uint32_t row) HWY_ATTR { return negatives & hn::Set(d, 1U << 2 * row); };
    const auto row_of = [&](std::uint32_t row) HWY_ATTR {
        const Words multiple = widen(weights.multipliers[row].get(), half) * hn::Set(d, data.significand);
        const Words whole = multiple ^ hn::Set(d, 0x10000U << 2 * row) ^ (hn::ShiftLeft<17>(bit(row)) - bit(row));
        return row % rows_in_a_half == 0 ? whole : whole | bit(row - 1);
    };
    const auto words = booth_words(d, row_of, bit(rows_in_a_half - 1), bit(booth_rows - 1));
    const Words shift = hn::ShiftLeft<2>(widen(gaps, half));
    const Words bits = shift & hn::Set(d, 31);
    const Words products = (words.sum >> bits) + (words.carry >> bits) - (hn::Set(d, booth_bias) >> bits);
    return hn::BitCast(SumTag(), hn::IfThenElseZero(bits == shift, products));
}

/// The aligned products of some terms, added up for `short_lanes` kernels.
struct ProductSums {
    Sums halves[2];
    Shorts lost_carries;

    HWY_INLINE void add(const BoothWeights& weights, const FloatFactor& data, Shorts largest) {
        // These are the shifts, in steps of four bits.
        const Shorts gaps =
            (largest - weights.exponents.get() - set_shorts(data.coarse_exponent)) & weights.present.get();
        if (HWY_UNLIKELY(!hn::AllFalse(SignedTag(), hn::BitCast(SignedTag(), gaps) > hn::Set(SignedTag(), 4)))) {
            halves[0] = halves[0] + far_shifted(weights, data, gaps, 0);
            halves[1] = halves[1] + far_shifted(weights, data, gaps, 1);
            return;
        }
        // Shifting the two words separately gives the shifted product, less the carry out of the bits that they drop.
        // No more than 16 are dropped here, so only those need the multiplier's tree.
        alignas(16) static constexpr std::uint16_t masks[8] = {0, 0xf, 0xff, 0xfff, 0xffff};
        const Shorts dropped =
            hn::TableLookupBytes(hn::LoadDup128(ShortTag(), masks), gaps * set_shorts(0x0202) + set_shorts(0x0100));
        const BoothWeights::Negation& negation = weights.negations[data.negative];
        const Shorts magnitude = set_shorts(data.significand);
        const auto row_of = [&](std::uint32_t row) HWY_ATTR {
            return (weights.multipliers[row].get() * magnitude) ^ negation.flips[row].get();
        };
        const Shorts sum =
            booth_words(ShortTag(), row_of, negation.last_rows[0].get(), negation.last_rows[1].get()).sum;
        const Shorts low_bits = weights.significands.get() * set_shorts(data.signed_significand);
        lost_carries = lost_carries + hn::Min(hn::SaturatedSub(sum & dropped, low_bits & dropped), set_shorts(1));
#pragma GCC unroll 2
        for (std::size_t half = 0; half < 2; ++half) {
            const auto* narrow = reinterpret_cast<const std::int16_t*>(weights.significands.lanes) + half * word_lanes;
            const Sums products = hn::PromoteTo(SumTag(), hn::LoadU(hn::Rebind<std::int16_t, SumTag>(), narrow)) *
                                  hn::Set(SumTag(), data.signed_significand);
            halves[half] = halves[half] + (products >> hn::BitCast(SumTag(), widen(hn::ShiftLeft<2>(gaps), half)));
        }
    }
};

using RealTag = hn::Repartition<double, ShortTag>;
using BitsTag = hn::RebindToUnsigned<RealTag>;
using Reals = hn::Vec<RealTag>;
constexpr std::size_t real_lanes = hn::MaxLanes(RealTag());

/// FloatAccumulator's sum: the exact one rounded to 39 bits, ties away from zero. The error of the double's own
/// rounding tells a true tie from one that it made.
HWY_INLINE Reals add_as_cacc(Reals a, Reals b) {
    constexpr std::uint64_t unit = 1 << (53 - 39);
    const Reals sum = a + b;
    const Reals part = sum - a;
    const Reals error = (a - (sum - part)) + (b - part);
    const auto minus_one = hn::BitCast(BitsTag(), hn::VecFromMask(RealTag(), error * sum < hn::Zero(RealTag())));
    const auto raised = hn::BitCast(BitsTag(), sum) + minus_one + hn::Set(BitsTag(), unit / 2);
    return hn::BitCast(RealTag(), hn::AndNot(hn::Set(BitsTag(), unit - 1), raised));
}

/// An atomic operation in one window.
struct Terms {
    const BoothWeights* weights;
    const std::uint32_t* taps;
    const FloatFactor* window;
    std::uint64_t present;  ///< A tap's bit is set unless its element is zero.
    Shorts largest;         ///< This is the exponent to which each kernel's products are aligned.
};

HWY_INLINE Terms terms_in(const FloatFactor* window, std::span<const std::uint32_t> taps, const BoothWeights* weights) {
    const SignedTag d;
    auto largest = hn::Set(d, BoothWeights::exponent_offset);
    std::uint64_t present = 0;
#pragma GCC unroll 4
    for (std::size_t tap = taps.size(); tap-- > 0;) {
        const std::int16_t& exponent = window[taps[tap]].coarse_exponent;
        largest = hn::Max(largest, hn::BitCast(d, weights[tap].exponents.get()) + hn::Set(d, exponent));
        present = 2 * present + (exponent >= 0 ? 1 : 0);
    }
    return {weights, taps.data(), window, present, hn::BitCast(ShortTag(), largest)};
}

/// Adds the aligned products of the first `terms_in_a_word` of some taps to `totals`, and takes those taps away.
HWY_INLINE void add_products(const Terms& terms, std::uint64_t& taps, Reals* totals) {
    ProductSums products{{hn::Zero(SumTag()), hn::Zero(SumTag())}, hn::Zero(ShortTag())};
    for (std::size_t done = 0; taps != 0 && done < terms_in_a_word; ++done, taps &= taps - 1) {
        const int tap = std::countr_zero(taps);
        products.add(terms.weights[tap], terms.window[terms.taps[tap]], terms.largest);
    }
#pragma GCC unroll 2
    for (std::size_t half = 0; half < 2; ++half) {
        const Sums sums = products.halves[half] - hn::BitCast(SumTag(), widen(products.lost_carries, half));
        const hn::Half<SumTag> d;
        totals[2 * half] = totals[2 * half] + hn::PromoteTo(RealTag(), hn::LowerHalf(d, sums));
        totals[2 * half + 1] = totals[2 * half + 1] + hn::PromoteTo(RealTag(), hn::UpperHalf(d, sums));
    }
}

/// Adds one atomic operation's results, in the unit that its largest exponents give them.
HWY_INLINE void add_totals(const Reals* totals, Shorts largest, double* sums) {
    // A double's exponent field for MacSum's unit.
    const Shorts fields = hn::ShiftLeft<2>(largest) + set_shorts(1023 - 50 - 4 * BoothWeights::exponent_offset);
#pragma GCC unroll 4
    for (std::size_t quarter = 0; quarter < 4; ++quarter) {
        const hn::Half<WordTag> d;
        const Words wide = widen(fields, quarter / 2);
        const auto field = hn::PromoteTo(BitsTag(), quarter % 2 == 0 ? hn::LowerHalf(d, wide) : hn::UpperHalf(d, wide));
        const Reals unit = hn::BitCast(RealTag(), hn::ShiftLeft<52>(field));
        double* sum = sums + quarter * real_lanes;
        hn::StoreU(add_as_cacc(hn::LoadU(RealTag(), sum), totals[quarter] * unit), RealTag(), sum);
    }
}

/// Calls accumulate(terms, sums) for each window that has any, and each vector of kernels.
template <typename Accumulate>
HWY_INLINE void for_each_window(const FloatOperation& operation, std::size_t outputs, Accumulate accumulate) {
    BoothWeights weights[most_float_taps];
    for (std::size_t first = 0; first < float_kernels; first += short_lanes) {
        for (std::size_t tap = 0; tap < operation.taps.size(); ++tap)
            weights[tap].recode(hn::LoadU(ShortTag(), &operation.weights[tap][first]));
        double* sums = operation.sums + first;
        for (const std::uint32_t window : operation.windows) {
            const Terms terms = terms_in(operation.data + window, operation.taps, weights);
            if (terms.present != 0) accumulate(terms, sums);
            sums += outputs * float_kernels;
        }
    }
}

inline void accumulate_floats(const FloatOperation& operation) {
    for_each_window(operation, 1, [](const Terms& terms, double* sums) HWY_ATTR {
        Reals totals[4] = {hn::Zero(RealTag()), hn::Zero(RealTag()), hn::Zero(RealTag()), hn::Zero(RealTag())};
        for (std::uint64_t left = terms.present; left != 0;) add_products(terms, left, totals);
        add_totals(totals, terms.largest, sums);
    });
}

inline void accumulate_float_tiles(const FloatOperation& operation) {
    constexpr std::size_t positions = 16;
    constexpr std::size_t channels = most_float_taps / positions;
    for_each_window(operation, 4, [](const Terms& terms, double* sums) HWY_ATTR {
        Reals m[positions][4];
        for (std::size_t position = 0; position < positions; ++position) {
            for (Reals& quarter : m[position]) quarter = hn::Zero(RealTag());
            std::uint64_t own = terms.present & ((std::uint64_t{1} << channels) - 1) << position * channels;
            add_products(terms, own, m[position]);
        }
        // A^T m A, which is exact in doubles.
        Reals outputs[4][4];
        for (std::size_t q = 0; q < 4; ++q) {
            Reals rows[2][4];
            for (std::size_t x = 0; x < 4; ++x) {
                rows[0][x] = m[x][q] + m[4 + x][q] + m[8 + x][q];
                rows[1][x] = m[4 + x][q] - m[8 + x][q] - m[12 + x][q];
            }
            for (std::size_t y = 0; y < 2; ++y) {
                outputs[2 * y][q] = rows[y][0] + rows[y][1] + rows[y][2];
                outputs[2 * y + 1][q] = rows[y][1] - rows[y][2] - rows[y][3];
            }
        }
        for (std::size_t i = 0; i < 4; ++i) add_totals(outputs[i], terms.largest, sums + i * float_kernels);
    });
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::fp16
HWY_AFTER_NAMESPACE();
#endif
#endif
