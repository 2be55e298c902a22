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
#elif HWY_TARGET == HWY_AVX3_DL
using Data = std::uint8_t;
constexpr std::size_t tile_rows = 8;

HWY_INLINE Sums multiply_add(Sums sums, Sums data, Sums weights) {
    // Highway 1.0.3 checks that the processor has this instruction, but neither wraps it nor enables its intrinsic.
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

/// A block's weights as `multiply_add` takes them, and what the sums start from.
struct Panel {
    const std::uint8_t* weights = nullptr;
    Sums initial[2];
};

/// Draws the next block's weights into the cache, spread evenly over the work on this one.
struct Prefetcher {
    std::uintptr_t next = 0;
    std::size_t step = 0;

    Prefetcher(std::span<const std::int8_t> bytes, std::size_t steps)
        : next(reinterpret_cast<std::uintptr_t>(bytes.data())), step(steps ? (bytes.size() + steps - 1) / steps : 0) {}

    HWY_INLINE void advance() {
        __builtin_prefetch(reinterpret_cast<const void*>(next), 0, 2);
        next += step;
    }
};

HWY_INLINE Sums load_weights(const std::uint8_t* at) {
    return hn::BitCast(SumTag(), hn::LoadU(hn::Repartition<std::uint8_t, SumTag>(), at));
}

HWY_INLINE Panel prepare_panel(const BlockProduct& product) {
    const Sums zero = hn::Zero(SumTag());
    const std::size_t count = product.offsets.size() * 4 * block_kernels;
    if constexpr (depth == 2) {
        const std::int8_t* narrow = product.weights;
        std::int16_t* wide = product.panel;
#pragma GCC unroll 4
        for (std::size_t i = 0; i < count; i += hn::MaxLanes(WordTag())) {
            const auto bytes = hn::LoadU(hn::Rebind<std::int8_t, WordTag>(), narrow + i);
            hn::Store(hn::PromoteTo(WordTag(), bytes), WordTag(), wide + i);
        }
        return {reinterpret_cast<const std::uint8_t*>(product.panel), {zero, zero}};
    }
    // Takes out what the 128 in every input byte adds.
    const auto* weights = reinterpret_cast<const std::uint8_t*>(product.weights);
    const Sums offset = hn::Set(SumTag(), static_cast<std::int32_t>(0x8080'8080));
    Sums excess[2] = {zero, zero};
    for (std::size_t i = 0; i < count; i += 2 * sizeof(Sums)) {
        excess[0] = multiply_add(excess[0], offset, load_weights(weights + i));
        excess[1] = multiply_add(excess[1], offset, load_weights(weights + i + sizeof(Sums)));
    }
    return {weights, {zero - excess[0], zero - excess[1]}};
}

/// Rounds ties away from zero.
HWY_INLINE Sums clip(Sums sums, std::uint32_t shift) {
    const hn::RebindToUnsigned<SumTag> d;
    const auto magnitude = hn::BitCast(d, hn::Abs(sums)) + hn::Set(d, 1U << (shift - 1));
    const Sums shifted = hn::BitCast(SumTag(), hn::ShiftRightSame(magnitude, static_cast<int>(shift)));
    return hn::IfNegativeThenElse(sums, hn::Neg(shifted), shifted);
}

HWY_INLINE void store_position(const BlockProduct& product, std::size_t position, Sums low, Sums high) {
    HWY_ALIGN std::int32_t sums[block_kernels];
    hn::Store(product.clip_shift ? clip(low, product.clip_shift) : low, SumTag(), sums);
    hn::Store(product.clip_shift ? clip(high, product.clip_shift) : high, SumTag(), sums + lanes);
    const hn::CappedTag<std::int32_t, piece_lanes> d;
#pragma GCC unroll 4
    for (std::size_t k = 0; k < block_kernels; k += hn::MaxLanes(d)) {
        std::int32_t* piece = product.pieces[k / piece_lanes] + position * product.position_step;
        hn::Store(hn::Load(d, sums + k), d, piece + k % piece_lanes);
    }
}

/// `rows` output positions by a block of kernels, all in registers.
template <std::size_t rows>
HWY_NOINLINE void multiply_tile(const BlockProduct& product, const Panel& panel, const Data* const* windows,
                                std::size_t first_position, Prefetcher& shared_prefetcher) {
    Prefetcher prefetcher = shared_prefetcher;
    Sums sums[rows][2];
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows; ++row) {
        sums[row][0] = panel.initial[0];
        sums[row][1] = panel.initial[1];
    }
    const std::uint8_t* weights = panel.weights;
    for (const std::size_t offset : product.offsets) {
        prefetcher.advance();
#pragma GCC unroll 2
        for (std::size_t channel = 0; channel < 4; channel += depth, weights += 2 * sizeof(Sums)) {
            const Sums low = load_weights(weights);
            const Sums high = load_weights(weights + sizeof(Sums));
#pragma GCC unroll 8
            for (std::size_t row = 0; row < rows; ++row) {
                std::int32_t elements = 0;
                std::memcpy(&elements, windows[row] + offset + channel, sizeof elements);
                const Sums data = hn::Set(SumTag(), elements);
                sums[row][0] = multiply_add(sums[row][0], data, low);
                sums[row][1] = multiply_add(sums[row][1], data, high);
            }
        }
    }
#pragma GCC unroll 8
    for (std::size_t row = 0; row < rows; ++row)
        store_position(product, first_position + row, sums[row][0], sums[row][1]);
    shared_prefetcher = prefetcher;
}

/// Rows in the next tile. Those left are shared out evenly, because short tiles are slow.
HWY_INLINE std::size_t next_tile_rows(std::size_t left) {
    if (left >= tile_rows * tile_rows) return tile_rows;
    const std::size_t tiles = (left + tile_rows - 1) / tile_rows;
    return (left + tiles - 1) / tiles;
}

template <std::size_t most = tile_rows>
HWY_INLINE auto tile_multiplier(std::size_t rows) -> decltype(&multiply_tile<1>) {
    if constexpr (most > 1) {
        if (rows < most) return tile_multiplier<most - 1>(rows);
    }
    return multiply_tile<most>;
}

inline void multiply_block(const BlockProduct& product) {
    const Panel panel = prepare_panel(product);
    const std::size_t positions = product.width * product.height;
    Prefetcher prefetcher(product.next_weights, (positions + tile_rows - 1) / tile_rows * product.offsets.size());
    const Data* line = static_cast<const Data*>(product.input);
    std::size_t x = 0;
    for (std::size_t position = 0, rows = 0; position < positions; position += rows) {
        rows = next_tile_rows(positions - position);
        const Data* windows[tile_rows];
        for (std::size_t row = 0; row < rows; ++row, ++x) {
            if (x == product.width) {
                x = 0;
                line += product.y_step;
            }
            windows[row] = line + x * product.x_step;
        }
        tile_multiplier(rows)(product, panel, windows, position, prefetcher);
    }
}

/// A tile's multiply-adds without its loads. Where they are not assembly, each sum is also its own operand, so that the
/// compiler cannot hoist the products.
inline std::uint64_t multiply_in_registers(std::uint32_t rounds) {
    constexpr bool assembly = HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3_DL;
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
