// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_INT8) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_INT8
#undef DLAVP_SIMD_INT8
#else
#define DLAVP_SIMD_INT8
#endif

#include <hwy/highway.h>

#include <cstring>

#include "dlavp/models/nvdla/datapath/simd/kernels.h"

#if HWY_TARGET != HWY_SCALAR
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::int8 {

namespace hn = hwy::HWY_NAMESPACE;

using SumTag = hn::CappedTag<std::int32_t, 16>;
using WordTag = hn::Repartition<std::int16_t, SumTag>;
using Sums = hn::Vec<SumTag>;

constexpr std::size_t lanes = hn::MaxLanes(SumTag());
constexpr std::size_t block_kernels = 2 * lanes;

// AVX2's byte multiplier saturates, so there the operands are widened beforehand. The other targets multiply unsigned
// data bytes by signed weight bytes, four to a lane: VNNI in one instruction.
#if HWY_TARGET == HWY_AVX2
using Data = std::int16_t;
constexpr std::size_t tile_rows = 6;

HWY_INLINE Sums multiply_add(Sums sums, Sums data, Sums weights) {
    // The tile takes every register. Given intrinsics, g++ gathers the products before adding, and spills them.
    Sums products;
    asm volatile("vpmaddwd %3, %2, %1\n\tvpaddd %1, %0, %0"
                 : "+x"(sums.raw), "=&x"(products.raw)
                 : "x"(data.raw), "x"(weights.raw));
    return sums;
}
#elif HWY_TARGET == HWY_AVX3
using Data = std::uint8_t;
constexpr std::size_t tile_rows = 8;

template <typename Vector>
HWY_INLINE Vector multiply_add(Vector sums, Vector data, Vector weights) {
    // Highway 1.0.3 neither wraps this instruction nor enables its intrinsic. `best_vectors` checks for it.
    asm("vpdpbusd %2, %1, %0" : "+v"(sums.raw) : "v"(data.raw), "v"(weights.raw));
    return sums;
}
#else
using Data = std::uint8_t;
constexpr std::size_t tile_rows = 4;

/// Each lane's two 16-bit products, added.
HWY_INLINE Sums pair_products(Sums a, Sums b) {
    Sums odd = hn::Zero(SumTag());
    const Sums even = hn::ReorderWidenMulAccumulate(SumTag(), hn::BitCast(WordTag(), a), hn::BitCast(WordTag(), b),
                                                    hn::Zero(SumTag()), odd);
    return hn::RearrangeToOddPlusEven(even, odd);
}

HWY_INLINE Sums multiply_add(Sums sums, Sums data, Sums weights) {
    const Sums low_bytes = hn::Set(SumTag(), 0x00ff'00ff);
    const auto words = hn::BitCast(WordTag(), weights);
    const Sums even = hn::BitCast(SumTag(), hn::ShiftRight<8>(hn::ShiftLeft<8>(words)));
    const Sums odd = hn::BitCast(SumTag(), hn::ShiftRight<8>(words));
    return sums + pair_products(data & low_bytes, even) + pair_products(hn::ShiftRight<8>(data) & low_bytes, odd);
}
#endif

constexpr std::size_t depth = sizeof(std::int32_t) / sizeof(Data);

template <typename Tag = SumTag>
HWY_INLINE hn::Vec<Tag> load_weights(const std::uint8_t* at) {
    return hn::BitCast(Tag(), hn::LoadU(hn::Repartition<std::uint8_t, Tag>(), at));
}

/// The weights of a block or a piece as `multiply_add` takes them, and what the sums start from.
template <std::size_t kernels>
struct Panel {
    using Tag = hn::CappedTag<std::int32_t, HWY_MIN(kernels, lanes)>;
    static constexpr std::size_t column_lanes = hn::MaxLanes(Tag());
    static constexpr std::size_t columns = kernels / column_lanes;
    static constexpr std::size_t column_bytes = column_lanes * sizeof(std::int32_t);

    const std::uint8_t* weights = nullptr;
    hn::Vec<Tag> initial[columns];

    HWY_INLINE Panel(const void* rows, std::size_t quads) : weights(static_cast<const std::uint8_t*>(rows)) {
        for (std::size_t column = 0; column < columns; ++column) {
            initial[column] = depth == 4 ? hn::Neg(excess(quads, column)) : hn::Zero(Tag());
        }
    }

    /// What the 128 in every input byte adds.
    HWY_INLINE hn::Vec<Tag> excess(std::size_t quads, std::size_t column) const {
        constexpr std::size_t chains = 4;  // They hide the instruction's latency.
        const auto offset = hn::Set(Tag(), static_cast<std::int32_t>(0x8080'8080));
        hn::Vec<Tag> sums[chains] = {hn::Zero(Tag()), hn::Zero(Tag()), hn::Zero(Tag()), hn::Zero(Tag())};
        for (std::size_t first = 0; first < quads; first += chains) {
#pragma GCC unroll 4
            for (std::size_t i = 0; i < chains; ++i) {
                if (first + i >= quads) continue;
                const std::uint8_t* row = weights + ((first + i) * columns + column) * column_bytes;
                sums[i] = multiply_add(sums[i], offset, load_weights<Tag>(row));
            }
        }
        return sums[0] + sums[1] + sums[2] + sums[3];
    }
};

/// Draws the next block's weights into the cache, spread evenly over the work on this one.
struct Prefetcher {
    std::uintptr_t next = 0;
    std::size_t step = 0;

    Prefetcher(std::span<const std::uint8_t> bytes, std::size_t steps)
        : next(reinterpret_cast<std::uintptr_t>(bytes.data())), step(steps ? (bytes.size() + steps - 1) / steps : 0) {}

    HWY_INLINE void advance() {
        __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);
        next += step;
    }
};

/// Copies weights, as wide as `multiply_add` takes them.
HWY_INLINE void stage_weights(const std::uint8_t* weights, std::size_t count, Data* staged) {
    if constexpr (depth == 4) {
        std::memcpy(staged, weights, count);
    } else {
#pragma GCC unroll 4
        for (std::size_t i = 0; i < count; i += hn::MaxLanes(WordTag())) {
            const auto bytes =
                hn::LoadU(hn::Rebind<std::int8_t, WordTag>(), reinterpret_cast<const std::int8_t*>(weights + i));
            hn::Store(hn::PromoteTo(WordTag(), bytes), WordTag(), reinterpret_cast<std::int16_t*>(staged + i));
        }
    }
}

/// Rounds ties away from zero.
template <typename Vector>
HWY_INLINE Vector clip(Vector sums, std::uint32_t shift) {
    const hn::DFromV<Vector> tag;
    const hn::RebindToUnsigned<decltype(tag)> d;
    const auto magnitude = hn::BitCast(d, hn::Abs(sums)) + hn::Set(d, 1U << (shift - 1));
    const Vector shifted = hn::BitCast(tag, hn::ShiftRightSame(magnitude, static_cast<int>(shift)));
    return hn::IfNegativeThenElse(sums, hn::Neg(shifted), shifted);
}

/// Where sums go. It is a copy, which the stores cannot change.
struct Destination {
    std::array<std::int32_t*, most_pieces> pieces;
    std::size_t position_step;
    std::uint32_t clip_shift;

    explicit Destination(const BlockProduct& product)
        : pieces(product.pieces), position_step(product.position_step), clip_shift(product.clip_shift) {}

    template <typename Vector>
    HWY_INLINE void store(std::size_t position, std::size_t kernel, Vector sums) const {
        const hn::DFromV<Vector> tag;
        if (HWY_UNLIKELY(clip_shift != 0)) sums = clip(sums, clip_shift);
        std::int32_t* first = pieces[kernel / piece_lanes] + position * position_step + kernel % piece_lanes;
        if constexpr (hn::MaxLanes(tag) > piece_lanes) {
            const hn::Half<decltype(tag)> d;
            hn::Store(hn::LowerHalf(d, sums), d, first);
            hn::Store(hn::UpperHalf(d, sums), d, pieces[kernel / piece_lanes + 1] + position * position_step);
        } else {
            hn::Store(sums, tag, first);
        }
    }
};

/// `rows` output positions by a panel's kernels, all in registers.
template <typename Panel, std::size_t rows>
HWY_NOINLINE void multiply_tile(const BlockProduct& product, const Panel& panel, const Data* const* windows,
                                std::size_t first_position, Prefetcher& shared_prefetcher) {
    using Tag = typename Panel::Tag;
    constexpr std::size_t columns = Panel::columns;
    Prefetcher prefetcher = shared_prefetcher;
    hn::Vec<Tag> sums[rows][columns];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < rows * columns; ++i) sums[i / columns][i % columns] = panel.initial[i % columns];
    const std::uint8_t* weights = panel.weights;
    for (const std::size_t offset : product.offsets) {
        if constexpr (columns > 1) prefetcher.advance();
#pragma GCC unroll 2
        for (std::size_t channel = 0; channel < 4; channel += depth, weights += columns * Panel::column_bytes) {
            const auto low = load_weights<Tag>(weights);
            const auto high = load_weights<Tag>(weights + (columns - 1) * Panel::column_bytes);
#pragma GCC unroll 8
            for (std::size_t row = 0; row < rows; ++row) {
                std::int32_t elements = 0;
                std::memcpy(&elements, windows[row] + offset + channel, sizeof elements);
                const auto data = hn::Set(Tag(), elements);
                sums[row][0] = multiply_add(sums[row][0], data, low);
                if constexpr (columns > 1) sums[row][1] = multiply_add(sums[row][1], data, high);
            }
        }
    }
    const Destination destination(product);
#pragma GCC unroll 16
    for (std::size_t i = 0; i < rows * columns; ++i) {
        destination.store(first_position + i / columns, i % columns * Panel::column_lanes,
                          sums[i / columns][i % columns]);
    }
    shared_prefetcher = prefetcher;
}

/// Rows in the next tile. Those left are shared out evenly, because short tiles are slow.
HWY_INLINE std::size_t next_tile_rows(std::size_t left) {
    if (left >= tile_rows * tile_rows) return tile_rows;
    const std::size_t tiles = (left + tile_rows - 1) / tile_rows;
    return (left + tiles - 1) / tiles;
}

template <std::size_t most = tile_rows, typename Panel>
HWY_INLINE void multiply_rows(std::size_t rows, const BlockProduct& product, const Panel& panel,
                              const Data* const* windows, std::size_t first_position, Prefetcher& prefetcher) {
    if constexpr (most > 1) {
        if (rows < most) return multiply_rows<most - 1>(rows, product, panel, windows, first_position, prefetcher);
    }
    multiply_tile<Panel, most>(product, panel, windows, first_position, prefetcher);
}

template <typename Panel>
HWY_INLINE void multiply_panel(const BlockProduct& product, const Panel& panel) {
    const std::size_t width = product.width;
    const std::size_t x_step = product.x_step;
    const std::size_t positions = width * product.height;
    Prefetcher prefetcher(product.next_weights, (positions + tile_rows - 1) / tile_rows * product.offsets.size());
    const Data* line = static_cast<const Data*>(product.input);
    std::size_t x = 0;
    for (std::size_t position = 0, rows = 0; position < positions; position += rows) {
        rows = next_tile_rows(positions - position);
        const Data* windows[tile_rows];
#pragma GCC unroll 8
        for (std::size_t row = 0; row < tile_rows; ++row) {
            if (row == rows) break;
            if (x == width) {
                x = 0;
                line += product.y_step;
            }
            windows[row] = line + x++ * x_step;
        }
        multiply_rows(rows, product, panel, windows, position, prefetcher);
    }
}

inline void multiply_block(const BlockProduct& product) {
    const std::size_t quads = product.offsets.size();
    const void* weights = product.weights;
    if constexpr (depth == 2) {
        stage_weights(product.weights, quads * 4 * block_kernels, reinterpret_cast<Data*>(product.panel));
        weights = product.panel;
    }
    multiply_panel(product, Panel<block_kernels>(weights, quads));
}

inline void multiply_piece(const BlockProduct& block, std::size_t piece, std::span<const std::uint32_t> quads) {
    constexpr std::size_t row_weights = piece_lanes * depth;
    BlockProduct product = block;
    product.pieces = {block.pieces[piece]};
    auto* staged = reinterpret_cast<Data*>(product.panel);
    for (const std::size_t quad : quads) {
        for (std::size_t channel = 0; channel < 4; channel += depth, staged += row_weights) {
            stage_weights(product.weights + (4 * quad + channel) * block_kernels + piece * row_weights, row_weights,
                          staged);
        }
    }
    multiply_panel(product, Panel<piece_lanes>(product.panel, quads.size()));
}

/// A tile's multiply-adds without its loads. Where they are not assembly, each sum is also its own operand, so that the
/// compiler cannot hoist the products.
inline std::uint64_t multiply_in_registers(std::uint32_t rounds) {
    constexpr bool assembly = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3;
    constexpr std::size_t chains = 2 * tile_rows;
    const Sums weights = hn::Iota(SumTag(), static_cast<std::int32_t>(rounds));
    Sums sums[chains];
#pragma GCC unroll 16
    for (std::size_t i = 0; i < chains; ++i) sums[i] = hn::Iota(SumTag(), static_cast<std::int32_t>(i));
    for (std::uint32_t round = 0; round < rounds; ++round) {
#pragma GCC unroll 16
        for (Sums& sum : sums) sum = multiply_add(sum, assembly ? weights : sum, weights);
    }
    Sums total = weights;
#pragma GCC unroll 16
    for (const Sums& sum : sums) total = total ^ sum;
    [[maybe_unused]] const volatile std::int32_t observed = hn::GetLane(total);
    return std::uint64_t{rounds} * chains * lanes * depth;
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::int8
HWY_AFTER_NAMESPACE();
#endif
#endif
