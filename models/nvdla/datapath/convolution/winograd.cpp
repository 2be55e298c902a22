#include <numeric>
#include <optional>
#include <utility>

#include "dlavp/models/nvdla/datapath/convolution/methods.h"

// F(2x2, 3x3). Software has transformed the kernels; CSC transforms each 4 x 4 tile of input, and CMAC its products. A
// stride becomes channels: each position in a stride-sized cell contributes all the input's atoms in turn.

namespace dlavp::datapath {
namespace {

constexpr std::size_t tile_positions = 16;
constexpr std::size_t cube_channels = arch::winograd_block_channels;

template <typename T>
using Tile = std::array<T, tile_positions>;

/// B^T d B.
template <typename T>
Tile<T> transform_input(const Tile<T>& input) {
    const auto along = [](const Tile<T>& from, std::size_t step, std::size_t across) {
        Tile<T> to{};
        for (std::size_t i = 0; i < 4 * across; i += across) {
            to[i] = from[i] - from[i + 2 * step];
            to[i + step] = from[i + step] + from[i + 2 * step];
            to[i + 2 * step] = from[i + 2 * step] - from[i + step];
            to[i + 3 * step] = from[i + step] - from[i + 3 * step];
        }
        return to;
    };
    return along(along(input, 4, 1), 1, 4);
}

/// A^T m A: the four outputs, line by line.
std::array<std::int64_t, 4> transform_products(const Tile<std::int64_t>& m) {
    std::array<std::int64_t, 8> rows{};
    for (std::size_t x = 0; x < 4; ++x) {
        rows[x] = m[x] + m[4 + x] + m[8 + x];
        rows[4 + x] = m[4 + x] - m[8 + x] - m[12 + x];
    }
    return {rows[0] + rows[1] + rows[2], rows[1] - rows[2] - rows[3], rows[4] + rows[5] + rows[6],
            rows[5] - rows[6] - rows[7]};
}

Tile<std::int64_t> transform_elements(const arch::Convolution& conv, Tile<std::int64_t> tile) {
    if (conv.precision != arch::Precision::fp16) {
        tile = transform_input(tile);
        for (auto& value : tile) {
            value = saturate(shift_right_rounded(value, conv.winograd_shift), element_bits(conv.precision));
        }
        return tile;
    }
    Tile<Fp17> floats;
    for (std::size_t i = 0; i < tile_positions; ++i) floats[i] = float_cast<Fp17>(Fp16::from_bits(tile[i]));
    floats = transform_input(floats);
    for (std::size_t i = 0; i < tile_positions; ++i) tile[i] = float_cast<Fp16>(floats[i]).bits;
    return tile;
}

/// For each pair of output lines and columns, its transformed tile: by position, then by extended channel.
std::vector<std::int16_t> transformed_tiles(const arch::Convolution& conv, const PaddedShape& shape,
                                            std::span<const std::int16_t> padded) {
    const std::size_t channels = conv.weights.kernel.channels;
    const std::size_t real_channels = std::min(channels, shape.channels * conv.stride.x * conv.stride.y);
    std::vector<std::int16_t> tiles;
    for (std::size_t y = 0; y < conv.output.height; y += 2) {
        for (std::size_t x = 0; x < conv.output.width; x += 2) {
            const std::size_t start = tiles.size();
            tiles.resize(start + tile_positions * channels);
            for (std::size_t c = 0; c < real_channels; ++c) {
                const std::size_t cell = c / shape.channels;
                Tile<std::int64_t> tile{};
                for (std::size_t i = 0; i < tile_positions; ++i) {
                    tile[i] = padded[shape.index((y + i / 4) * conv.stride.y + cell / conv.stride.x,
                                                 (x + i % 4) * conv.stride.x + cell % conv.stride.x) +
                                     c % shape.channels];
                }
                tile = transform_elements(conv, tile);
                for (std::size_t i = 0; i < tile_positions; ++i) {
                    tiles[start + i * channels + c] = static_cast<std::int16_t>(tile[i]);
                }
            }
        }
    }
    return tiles;
}

using TileResults = std::array<std::int32_t, 4>;

/// `Sum` must hold the products of one position.
template <typename Sum>
TileResults integer_tile(const ConvolutionTask& task, const std::int16_t* data, const std::int16_t* weights) {
    const std::size_t channels = task.conv.weights.kernel.channels;
    Tile<std::int64_t> products{};
    for (std::int64_t& sum : products) {
        sum = std::inner_product(data, data + channels, weights, Sum{0});
        data += channels;
        weights += channels;
    }
    const std::array<std::int64_t, 4> sums = transform_products(products);
    return {clip_sum(task, sums[0]), clip_sum(task, sums[1]), clip_sum(task, sums[2]), clip_sum(task, sums[3])};
}

/// Where the i-th product of the cube that begins at channel `first` has its factors, in a tile and in a kernel.
std::size_t cube_element(std::size_t channels, std::size_t first, std::size_t i) {
    return i / cube_channels * channels + first + i % cube_channels;
}

TileResults float_tile(const ConvolutionTask& task, const std::int16_t* data, const std::int16_t* weights) {
    const std::size_t channels = task.conv.weights.kernel.channels;
    std::array<FloatAccumulator, 4> accumulators;
    for (std::size_t first = 0; first + cube_channels <= channels; first += cube_channels) {
        std::array<Fp16, AlignedProducts::most> cube_weights;
        std::array<Fp16, AlignedProducts::most> cube_data;
        for (std::size_t i = 0; i < cube_data.size(); ++i) {
            const std::size_t element = cube_element(channels, first, i);
            cube_weights[i] = Fp16::from_bits(weights[element]);
            cube_data[i] = Fp16::from_bits(data[element]);
        }
        const AlignedProducts aligned = multiply_floats(cube_weights, cube_data);
        Tile<std::int64_t> products{};
        for (std::size_t i = 0; i < aligned.products.size(); ++i) products[i / cube_channels] += aligned.products[i];
        const std::array<std::int64_t, 4> sums = transform_products(products);
        for (std::size_t i = 0; i < sums.size(); ++i) {
            if (aligned.nan.is_nan()) accumulators[i].add_nan(aligned.nan);
            accumulators[i].add({sums[i], aligned.coarse_exponent});
        }
    }
    TileResults results{};
    for (std::size_t i = 0; i < results.size(); ++i)
        results[i] = static_cast<std::int32_t>(accumulators[i].result().bits);
    return results;
}

/// Takes the same steps as `float_tile`.
FloatMultiplier float_tile_multiplier(const ConvolutionTask& task, std::span<const std::int16_t> tiles) {
    const std::uint32_t channels = task.conv.weights.kernel.channels;
    std::vector<AtomicOperation> operations(channels / cube_channels);
    for (std::size_t cube = 0; cube < operations.size(); ++cube) {
        for (std::size_t i = 0; i < AlignedProducts::most; ++i)
            operations[cube].taps.push_back(
                static_cast<std::uint32_t>(cube_element(channels, cube * cube_channels, i)));
        operations[cube].weights = operations[cube].taps;
    }
    std::vector<std::uint32_t> windows;
    for (std::size_t first = 0; first < tiles.size(); first += tile_positions * channels)
        windows.push_back(static_cast<std::uint32_t>(first));
    return {task, tiles, std::move(operations), std::move(windows)};
}

}  // namespace

void convolve_winograd(const ConvolutionTask& task, const PaddedShape& shape, std::span<const std::int16_t> padded) {
    const arch::Size output = task.conv.output;
    const std::vector<std::int16_t> tiles = transformed_tiles(task.conv, shape, padded);
    const std::size_t tile_elements = tile_positions * task.conv.weights.kernel.channels;
    const std::size_t tile_count = tiles.size() / tile_elements;
    const std::size_t tiles_across = arch::divide_up(output.width, 2);
    const std::size_t lanes = atom_channels(task.context.config, task.conv.precision);
    constexpr std::size_t outputs = std::tuple_size_v<TileResults>;
    const auto multiply = task.conv.precision == arch::Precision::fp16   ? float_tile
                          : task.conv.precision == arch::Precision::int8 ? integer_tile<std::int32_t>
                                                                         : integer_tile<std::int64_t>;
    std::optional<FloatMultiplier> vectors;
    if (FloatMultiplier::suits(task, tiles)) vectors.emplace(float_tile_multiplier(task, tiles));
    std::vector<std::int32_t> results(tile_count * outputs * lanes);
    for_each_output_surface(task, [&](std::uint32_t first, std::uint32_t kernels, std::span<std::int32_t> sums) {
        if (vectors) vectors->multiply(first, kernels, results);
        for (std::size_t tile = 0; tile < tile_count; ++tile) {
            std::int32_t* own = &results[tile * outputs * lanes];
            for (std::uint32_t k = 0; k < kernels && !vectors; ++k) {
                const TileResults four =
                    multiply(task, &tiles[tile * tile_elements], &task.weights.values[(first + k) * tile_elements]);
                for (std::size_t i = 0; i < outputs; ++i) own[i * lanes + k] = four[i];
            }
            for (std::size_t i = 0; i < outputs; ++i) {
                const std::size_t y = tile / tiles_across * 2 + i / 2;
                const std::size_t x = tile % tiles_across * 2 + i % 2;
                if (y < output.height && x < output.width)
                    std::copy_n(own + i * lanes, kernels, &sums[(y * output.width + x) * lanes]);
            }
        }
    });
}

}  // namespace dlavp::datapath
