// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_DEPTHWISE) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_DEPTHWISE
#undef DLAVP_SIMD_DEPTHWISE
#else
#define DLAVP_SIMD_DEPTHWISE
#endif

#include <algorithm>

#include "dlavp/models/nvdla/datapath/simd/int8-inl.h"

// Int8 kernels that each read one channel.
#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::int8 {

/// With `taps` of 0 their number is known only at run time, and the weights do not stay in registers.
template <std::size_t taps>
HWY_INLINE void multiply_taps(const BlockProduct product, const DiagonalPiece piece, std::size_t lane) {
    using Tag = Panel<piece_lanes>::Tag;
    using Element = hwy::MakeUnsigned<Data>;
    const std::size_t count = taps != 0 ? taps : piece.offsets.size();
    const auto weight = [&](std::size_t tap)
                            HWY_ATTR { return hn::LoadU(Tag(), piece.weights + tap * piece_lanes + lane); };
    hn::Vec<Tag> initial = hn::Zero(Tag());
    for (std::size_t tap = 0; tap < count && depth == 4; ++tap) initial = initial - hn::ShiftLeft<7>(weight(tap));
    hn::Vec<Tag> weights[taps + 1];
    std::size_t offsets[taps + 1];
#pragma GCC unroll 9
    for (std::size_t tap = 0; tap != taps; ++tap) {
        weights[tap] = weight(tap);
        offsets[tap] = piece.offsets[tap];
    }
    std::int32_t* place = piece.sums + lane;
    for (std::size_t y = 0; y < product.height; ++y) {
        const Element* window = static_cast<const Element*>(product.input) + y * product.y_step + lane;
        for (std::size_t x = 0; x < product.width; ++x, window += product.x_step, place += product.position_step) {
            hn::Vec<Tag> sums = initial;
#pragma GCC unroll 9
            for (std::size_t tap = 0; tap < count; ++tap) {
                // All but the lowest element of each lane are zero, so the weight's sign extension adds nothing.
                const Element* data = window + (taps != 0 ? offsets[tap] : piece.offsets[tap]);
                sums = multiply_add(sums, hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<Element, Tag>(), data)),
                                    taps != 0 ? weights[tap] : weight(tap));
            }
            if (HWY_UNLIKELY(product.clip_shift != 0)) sums = clip(sums, product.clip_shift);
            hn::Store(sums, Tag(), place);
        }
    }
}

#if HWY_TARGET == HWY_AVX2
/// Nine taps for two positions at once. Each multiplication takes two taps, so none of its halves is idle.
template <bool adjacent>
HWY_NOINLINE HWY_FLATTEN void multiply_tap_pairs(const BlockProduct& product, const DiagonalPiece& piece) {
    constexpr std::size_t taps = 9;
    constexpr std::size_t pairs = (taps + 1) / 2;
    const WordTag d;
    const hn::Half<WordTag> half;
    const auto zip = [&](hn::Vec<WordTag> a, hn::Vec<WordTag> b, Sums* zipped) HWY_ATTR {
        zipped[0] = hn::BitCast(SumTag(), hn::InterleaveLower(d, a, b));
        zipped[1] = hn::BitCast(SumTag(), hn::InterleaveUpper(d, a, b));
    };
    const auto weight = [&](std::size_t tap) HWY_ATTR {
        if (tap == taps) return hn::Zero(d);
        const auto narrow = hn::DemoteTo(half, hn::LoadU(SumTag(), piece.weights + tap * piece_lanes));
        return hn::Combine(d, narrow, narrow);
    };
    Sums weights[pairs][2];
    std::size_t offsets[taps];
#pragma GCC unroll 5
    for (std::size_t i = 0; i < pairs; ++i) zip(weight(2 * i), weight(2 * i + 1), weights[i]);
    std::copy_n(piece.offsets.begin(), taps, offsets);
    const std::size_t x_step = adjacent ? piece_lanes : product.x_step;
    const std::size_t position_step = product.position_step;
    const auto multiply_two = [&](const Data* window, std::int32_t* place) HWY_ATTR {
        const auto elements = [&](std::size_t tap) HWY_ATTR {
            const Data* first = window + offsets[std::min(tap, taps - 1)];
            if constexpr (adjacent) return hn::LoadU(d, first);
            return hn::Combine(d, hn::LoadU(half, first + x_step), hn::LoadU(half, first));
        };
        const auto products = [&](std::size_t i, std::size_t part) HWY_ATTR {
            Sums data[2];
            zip(elements(2 * i), elements(2 * i + 1), data);
            return Sums{_mm256_madd_epi16(data[part].raw, weights[i][part].raw)};
        };
        const auto sums = [&](std::size_t part) HWY_ATTR {
            return (products(0, part) + products(1, part)) + (products(2, part) + products(3, part)) +
                   products(4, part);
        };
        const Sums low = sums(0);
        const Sums high = sums(1);
        const hn::Half<SumTag> four;
        hn::Store(hn::LowerHalf(four, low), four, place);
        hn::Store(hn::LowerHalf(four, high), four, place + 4);
        hn::Store(hn::UpperHalf(four, low), four, place + position_step);
        hn::Store(hn::UpperHalf(four, high), four, place + position_step + 4);
    };
    for (std::size_t y = 0; y < product.height; ++y) {
        const Data* window = static_cast<const Data*>(product.input) + y * product.y_step;
        std::int32_t* place = piece.sums + y * product.width * position_step;
        for (const Data* end = window + product.width / 2 * 2 * x_step; window != end;
             window += 2 * x_step, place += 2 * position_step)
            multiply_two(window, place);
        if (product.width % 2 != 0) multiply_two(window - x_step, place - position_step);
    }
}
#endif

inline void multiply_diagonal(const BlockProduct& product, const DiagonalPiece& piece) {
#if HWY_TARGET == HWY_AVX2
    if (piece.offsets.size() == 9 && product.width >= 2 && product.clip_shift == 0) {
        return product.x_step == piece_lanes ? multiply_tap_pairs<true>(product, piece)
                                             : multiply_tap_pairs<false>(product, piece);
    }
#endif
    for (std::size_t lane = 0; lane < piece_lanes; lane += Panel<piece_lanes>::column_lanes) {
        piece.offsets.size() == 9 ? multiply_taps<9>(product, piece, lane) : multiply_taps<0>(product, piece, lane);
    }
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::int8
HWY_AFTER_NAMESPACE();
#endif
#endif
