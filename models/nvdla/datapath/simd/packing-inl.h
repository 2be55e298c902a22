// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_PACKING) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_PACKING
#undef DLAVP_SIMD_PACKING
#else
#define DLAVP_SIMD_PACKING
#endif

#include <algorithm>
#include <bit>

#include "dlavp/models/nvdla/datapath/simd/int8-inl.h"

// From stored int8 weights and input to what `multiply_block` takes.
#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::int8 {

HWY_INLINE auto load_piece(const std::uint8_t* piece) {
    return hn::LoadU(hn::Full64<std::int8_t>(), reinterpret_cast<const std::int8_t*>(piece));
}

HWY_INLINE void widen_piece(const std::uint8_t* piece, std::int16_t* widened) {
    const hn::Full128<std::int16_t> words;
    hn::StoreU(hn::PromoteTo(words, load_piece(piece)), words, widened);
}

/// Stores two pieces side by side.
HWY_INLINE void widen_pieces(const std::uint8_t* low, const std::uint8_t* high, std::int16_t* widened) {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    const hn::Full256<std::int16_t> words;
    hn::StoreU(hn::PromoteTo(words, hn::Combine(hn::Full128<std::int8_t>(), load_piece(high), load_piece(low))), words,
               widened);
#else
    widen_piece(low, widened);
    widen_piece(high, widened + piece_lanes);
#endif
}

inline void widen_atoms(const AtomLines& shared_lines) {
    const AtomLines lines = shared_lines;
    const std::size_t channels = lines.surfaces * lines.lanes;
    const std::size_t shift = std::countr_zero(lines.lanes);
    constexpr std::size_t pair = std::size_t{2} * piece_lanes;
    for (std::size_t y = 0; y < lines.height; ++y) {
        const std::uint8_t* line = lines.first + y * lines.line_stride;
        std::int16_t* padded = lines.padded + y * lines.padded_line;
        if (channels == piece_lanes) {
#pragma GCC unroll 4
            for (std::size_t i = 0; i < lines.width * piece_lanes; i += piece_lanes) widen_piece(line + i, padded + i);
            continue;
        }
        const auto piece = [&](std::size_t c) {
            return line + (c >> shift) * lines.surface_stride + (c & (lines.lanes - 1));
        };
        for (std::size_t done = 0; done < channels; done += pair) {
            // The last pair may repeat a piece.
            const std::size_t channel = std::min(done, channels - pair);
            const std::uint8_t* low = piece(channel);
            const std::uint8_t* high = piece(channel + piece_lanes);
            for (std::size_t x = 0; x < lines.width; ++x)
                widen_pieces(low + x * lines.lanes, high + x * lines.lanes, padded + x * channels + channel);
        }
    }
}

using RowTag = hn::Full128<std::uint8_t>;
using Row = hn::Vec<RowTag>;

template <typename Unit>
HWY_INLINE std::array<Row, 2> zip(Row a, Row b) {
    const hn::Full128<Unit> d;
    return {hn::BitCast(RowTag(), hn::InterleaveLower(d, hn::BitCast(d, a), hn::BitCast(d, b))),
            hn::BitCast(RowTag(), hn::InterleaveUpper(d, hn::BitCast(d, a), hn::BitCast(d, b)))};
}

/// Transposes eight channels of eight kernels, `depth` channels at a time.
HWY_INLINE void interleave_square(const std::uint8_t* stored, std::size_t kernel_step, std::uint8_t* column) {
    using Unit = hwy::UnsignedFromSize<depth>;
    Row pairs[4];
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
        const hn::Half<RowTag> d;
        const std::uint8_t* first = stored + 2 * i * kernel_step;
        pairs[i] = zip<Unit>(hn::ZeroExtendVector(RowTag(), hn::LoadU(d, first)),
                             hn::ZeroExtendVector(RowTag(), hn::LoadU(d, first + kernel_step)))[0];
    }
    const auto low = zip<hwy::UnsignedFromSize<2 * depth>>(pairs[0], pairs[1]);
    const auto high = zip<hwy::UnsignedFromSize<2 * depth>>(pairs[2], pairs[3]);
#pragma GCC unroll 2
    for (std::size_t i = 0; i < 2; ++i, column += 4 * block_kernels) {
        const auto rows = depth == 4 ? std::array{low[i], high[i]} : zip<std::uint64_t>(low[i], high[i]);
        hn::Store(rows[0], RowTag(), column);
        hn::Store(rows[1], RowTag(), column + (depth == 4 ? sizeof(Row) : depth * block_kernels));
    }
}

/// The same for two pieces whose runs have eight channels, so that each fills a vector.
HWY_INLINE void interleave_pair(const std::uint8_t* first, const std::uint8_t* second, std::uint8_t* column) {
    const hn::Repartition<std::uint8_t, SumTag> d;
    const Sums low = load_weights(first);
    const Sums high = load_weights(second);
    hn::Store(hn::BitCast(d, hn::ConcatEven(SumTag(), high, low)), d, column);
    hn::Store(hn::BitCast(d, hn::ConcatOdd(SumTag(), high, low)), d, column + 4 * block_kernels);
}

inline void interleave_weights(const WeightRows& shared_rows) {
    const WeightRows rows = shared_rows;
    const std::size_t run_bytes = rows.run_channels * block_kernels;
    for (std::size_t position = 0; position < rows.positions; ++position) {
        for (std::size_t i = 0; i < rows.pieces.size(); ++i) {
            const WeightPiece piece = rows.pieces[i];
            const std::uint8_t* stored = piece.stored + position * piece.position_step;
            const std::size_t run_step = rows.positions * piece.position_step;
            std::uint8_t* column = rows.packed + position * rows.position_bytes + i * piece_lanes * depth;
            if (lanes == 2 * piece_lanes && rows.run_channels == piece_lanes && i % 2 == 0 &&
                i + 1 < rows.pieces.size() && rows.pieces[i + 1].position_step == piece.position_step) {
                const std::ptrdiff_t second = rows.pieces[++i].stored - piece.stored;
                for (std::size_t run = 0; run < rows.runs; ++run, stored += run_step, column += run_bytes) {
                    interleave_pair(stored, stored + second, column);
                }
                continue;
            }
            for (std::size_t run = 0; run < rows.runs; ++run, stored += run_step, column += run_bytes) {
                for (std::size_t c = 0; c < rows.run_channels; c += piece_lanes) {
                    interleave_square(stored + c, rows.run_channels, column + c * block_kernels);
                }
            }
        }
    }
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::int8
HWY_AFTER_NAMESPACE();
#endif
#endif
