// Included once for each instruction set, as Highway prescribes.
#if defined(DLAVP_SIMD_FILTERING) == defined(HWY_TARGET_TOGGLE)
#ifdef DLAVP_SIMD_FILTERING
#undef DLAVP_SIMD_FILTERING
#else
#define DLAVP_SIMD_FILTERING
#endif

#include "dlavp/models/nvdla/datapath/simd/int8-inl.h"

// See FilterTiles. The transformed values need 16 bits, which only AVX2's kernel multiplies anyway.
#if HWY_TARGET == HWY_AVX2
HWY_BEFORE_NAMESPACE();
namespace dlavp::datapath::simd::HWY_NAMESPACE::int8 {

using Words = hn::Vec<WordTag>;
constexpr std::size_t word_lanes = hn::MaxLanes(WordTag());

/// One dimension of B^T d B.
HWY_INLINE std::array<Words, 4> transform_data(Words a, Words b, Words c, Words d) {
    return {a - c, b + c, c - b, b - d};
}

/// One dimension of G g G^T, doubled so that it stays whole.
HWY_INLINE std::array<Words, 4> transform_weights(Words a, Words b, Words c) {
    return {a + a, a + c + b, a + c - b, c + c};
}

HWY_INLINE void transform_tile(const Data* corner, std::size_t x_step, std::size_t y_step, Data* to, std::size_t step) {
    std::array<Words, 4> lines[4];
#pragma GCC unroll 4
    for (std::size_t y = 0; y < 4; ++y) {
        const Data* line = corner + y * y_step;
        lines[y] = transform_data(hn::LoadU(WordTag(), line), hn::LoadU(WordTag(), line + x_step),
                                  hn::LoadU(WordTag(), line + 2 * x_step), hn::LoadU(WordTag(), line + 3 * x_step));
    }
#pragma GCC unroll 4
    for (std::size_t x = 0; x < 4; ++x) {
        const std::array<Words, 4> column = transform_data(lines[0][x], lines[1][x], lines[2][x], lines[3][x]);
#pragma GCC unroll 4
        for (std::size_t y = 0; y < 4; ++y) hn::Store(column[y], WordTag(), to + (4 * y + x) * step);
    }
}

inline void transform_tiles(const BlockProduct& product, const FilterTiles& tiles) {
    Data* tile = tiles.transformed;
    for (std::size_t y = 0; y < product.height; y += 2) {
        for (std::size_t x = 0; x < product.width; x += 2, tile += tiles.tile_step()) {
            const Data* corner = static_cast<const Data*>(product.input) + y * product.y_step + x * product.x_step;
            for (std::size_t c = 0; c < tiles.channels; c += word_lanes) {
                transform_tile(corner + c, product.x_step, product.y_step, tile + c, tiles.channels);
            }
        }
    }
}

/// From nine positions of `count` weights to sixteen panels, `panel_step` apart.
HWY_INLINE void transform_block(const std::int8_t* weights, std::size_t count, Data* panels, std::size_t panel_step) {
    const hn::Rebind<std::int8_t, WordTag> bytes;
    for (std::size_t i = 0; i < count; i += word_lanes) {
        std::array<Words, 4> lines[3];
#pragma GCC unroll 3
        for (std::size_t y = 0; y < 3; ++y) {
            const std::int8_t* line = weights + 3 * y * count + i;
            lines[y] = transform_weights(hn::PromoteTo(WordTag(), hn::LoadU(bytes, line)),
                                         hn::PromoteTo(WordTag(), hn::LoadU(bytes, line + count)),
                                         hn::PromoteTo(WordTag(), hn::LoadU(bytes, line + 2 * count)));
        }
#pragma GCC unroll 4
        for (std::size_t x = 0; x < 4; ++x) {
            const std::array<Words, 4> column = transform_weights(lines[0][x], lines[1][x], lines[2][x]);
#pragma GCC unroll 4
            for (std::size_t y = 0; y < 4; ++y) hn::Store(column[y], WordTag(), panels + (4 * y + x) * panel_step + i);
        }
    }
}

/// A^T m A, without the factor of four. The intermediate sums may wrap.
HWY_INLINE std::array<Sums, 4> tile_sums(const std::int32_t* products, std::size_t step) {
    Sums upper[4];
    Sums lower[4];
#pragma GCC unroll 4
    for (std::size_t x = 0; x < 4; ++x) {
        const Sums b = hn::Load(SumTag(), products + (4 + x) * step);
        const Sums c = hn::Load(SumTag(), products + (8 + x) * step);
        upper[x] = hn::Load(SumTag(), products + x * step) + b + c;
        lower[x] = b - c - hn::Load(SumTag(), products + (12 + x) * step);
    }
    return {hn::ShiftRight<2>(upper[0] + upper[1] + upper[2]), hn::ShiftRight<2>(upper[1] - upper[2] - upper[3]),
            hn::ShiftRight<2>(lower[0] + lower[1] + lower[2]), hn::ShiftRight<2>(lower[1] - lower[2] - lower[3])};
}

HWY_INLINE void store_tile(const BlockProduct& product, std::size_t y, std::size_t x, const std::int32_t* products) {
    const std::array<Sums, 4> low = tile_sums(products, tile_rows * block_kernels);
    const std::array<Sums, 4> high = tile_sums(products + lanes, tile_rows * block_kernels);
    const Destination destination(product);
#pragma GCC unroll 4
    for (std::size_t i = 0; i < 4; ++i) {
        if (y + i / 2 >= product.height || x + i % 2 >= product.width) continue;
        const std::size_t position = (y + i / 2) * product.width + x + i % 2;
        destination.store(position, 0, low[i]);
        destination.store(position, lanes, high[i]);
    }
}

/// Each of a tile's sixteen elements is a 1 x 1 convolution of its own, with tiles for positions.
inline void filter_block(const BlockProduct& product, const FilterTiles& tiles) {
    const std::size_t quads = product.offsets.size() / 9;
    const std::size_t panel_step = quads * 4 * block_kernels + 32;
    transform_block(reinterpret_cast<const std::int8_t*>(product.weights), quads * 4 * block_kernels, product.panel,
                    panel_step);

    HWY_ALIGN std::int32_t products[16 * tile_rows * block_kernels];
    const BlockProduct element{.offsets = product.offsets.first(quads),
                               .pieces = {products, products + piece_lanes},
                               .position_step = block_kernels};
    const std::size_t count = (product.width + 1) / 2 * ((product.height + 1) / 2);
    Prefetcher prefetcher(product.next_weights, (count + tile_rows - 1) / tile_rows * 16 * quads);
    for (std::size_t first = 0, rows = 0, y = 0, x = 0; first < count; first += rows) {
        rows = next_tile_rows(count - first);
        const Data* windows[tile_rows];
        for (std::size_t i = 0; i < 16; ++i) {
            for (std::size_t row = 0; row < rows; ++row) {
                windows[row] = tiles.transformed + (first + row) * tiles.tile_step() + i * tiles.channels;
            }
            const Panel<block_kernels> panel(product.panel + i * panel_step, quads);
            multiply_rows(rows, element, panel, windows, i * tile_rows, prefetcher);
        }
        for (std::size_t row = 0; row < rows; ++row) {
            store_tile(product, y, x, products + row * block_kernels);
            x += 2;
            if (x < product.width) continue;
            x = 0;
            y += 2;
        }
    }
}

}  // namespace dlavp::datapath::simd::HWY_NAMESPACE::int8
HWY_AFTER_NAMESPACE();
#endif
#endif
