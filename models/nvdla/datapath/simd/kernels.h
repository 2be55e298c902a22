#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "dlavp/models/nvdla/datapath/arithmetic/fp16_mac.h"
#include "dlavp/models/nvdla/datapath/arithmetic/lut.h"

// The inner loops, compiled once for each instruction set. They know nothing of descriptors or memory layouts.

namespace dlavp::datapath::simd {

/// Channels in the narrowest atom.
inline constexpr std::uint32_t piece_lanes = 8;
/// In a block of kernels.
inline constexpr std::size_t most_pieces = 4;

/// Stored weights of `piece_lanes` kernels, in the order of arch::WeightLayout. A run is a block of channels.
struct WeightPiece {
    const std::uint8_t* stored = nullptr;
    std::size_t position_step = 0;
};

/// Some runs of a block's first pieces, and where they go.
struct WeightRows {
    std::span<const WeightPiece> pieces{};
    std::size_t runs = 0;
    std::size_t run_channels = 0;  ///< It is a multiple of `piece_lanes`.
    std::size_t positions = 0;
    std::uint8_t* packed = nullptr;
    std::size_t position_bytes = 0;
};

/// Lines of int8 surfaces, and their place in a padded input, where each position has all its channels as int16.
struct AtomLines {
    const std::uint8_t* first = nullptr;
    std::size_t lanes = 0;  ///< It is a power of two, and no less than `piece_lanes`.
    std::size_t surfaces = 0;
    std::size_t surface_stride = 0;
    std::size_t line_stride = 0;
    std::size_t width = 0;
    std::size_t height = 0;
    std::int16_t* padded = nullptr;
    std::size_t padded_line = 0;  ///< Lines are so many elements apart there.
};

/// A block of int8 kernels over all output positions.
struct BlockProduct {
    const void* input = nullptr;  ///< It is padded; see KernelTable::weight_depth.
    std::size_t width = 0;
    std::size_t height = 0;
    std::size_t x_step = 0;  ///< Windows are so many input elements apart.
    std::size_t y_step = 0;
    std::span<const std::uint32_t> offsets{};  ///< These place each quad's four elements in a window.
    const std::uint8_t* weights = nullptr;
    std::span<const std::uint8_t> next_weights{};  ///< These are only prefetched.
    std::int16_t* panel = nullptr;                 ///< It has room for twice the weights, and 512 elements more.
    std::uint32_t clip_shift = 0;
    std::array<std::int32_t*, most_pieces>
        pieces{};  ///< The first position's sums go here, `piece_lanes` kernels to each.
    std::size_t position_step = 0;
};

/// A piece in which each kernel reads only the channel of its own lane, as in a depthwise layer.
struct DiagonalPiece {
    std::span<const std::uint32_t> offsets{};  ///< These place each kernel position's `piece_lanes` elements.
    const std::int32_t* weights = nullptr;     ///< They go by kernel position and lane.
    std::int32_t* sums = nullptr;
};

/// Minimal filtering, F(2x2, 3x3), gets the exact sums of a dense 3 x 3 layer of stride 1 from 16 products for
/// every 36. It is a shortcut of the model's, and has nothing to do with the hardware's Winograd mode, which rounds.
struct FilterTiles {
    std::size_t channels = 0;  ///< It is a multiple of 16.
    std::int16_t* transformed = nullptr;

    /// Elements of one transformed 4 x 4 tile. The odd cache line keeps neighbours from sharing a cache set.
    std::size_t tile_step() const { return 16 * channels + 32; }
};

/// One tile of the hardware's Winograd mode, before CSC's transform and after it.
struct WinogradInput {
    const std::int16_t* corner = nullptr;
    std::size_t x_step = 0;
    std::size_t y_step = 0;
    std::size_t channels = 0;  ///< It is a multiple of 32.
    std::uint32_t shift = 0;
    void* transformed = nullptr;    ///< See KernelTable::weight_depth.
    std::size_t position_step = 0;  ///< The 16 positions are so many elements apart.
};

/// The products of some lines of Winograd tiles: by position in the tile, then by tile, then by kernel of the block.
struct WinogradProducts {
    const std::int32_t* products = nullptr;
    std::size_t first_line = 0;
    std::size_t lines = 0;
};

inline constexpr std::uint32_t float_kernels = 16;

inline constexpr std::size_t most_float_taps = 64;

/// An element of fp16 data, as MacFactor has it.
struct FloatFactor {
    /// A zero has this exponent, so that its product is never the largest.
    static constexpr std::int16_t absent = -64;

    std::uint16_t significand = 0;
    std::int16_t signed_significand = 0;
    std::int16_t coarse_exponent = absent;
    std::uint16_t negative = 0;
};

/// One atomic operation of `float_kernels` kernels, in many windows of the data. There must be no NaN.
struct FloatOperation {
    using Weights = std::array<std::uint16_t, float_kernels>;

    std::span<const std::uint32_t> taps{};  ///< These place each product's element in a window.
    const Weights* weights = nullptr;       ///< Each tap has an entry.
    const FloatFactor* data = nullptr;
    std::span<const std::uint32_t> windows{};
    double* sums = nullptr;  ///< They go by window and kernel.
};

/// SDP operands that differ from element to element.
struct ElementStream {
    const std::uint8_t* bytes = nullptr;
    std::uint32_t element_bytes = 1;
    std::uint32_t operand_offset = 0;
    std::uint32_t operand_bytes = 1;
    bool converts = false;  ///< The operand first becomes (operand - offset) * scale, in 32 bits.
    double offset = 0;
    double scale = 1;
    double factor = 1;  ///< It is applied last.
};

/// Adding this to a double rounds it to an integer, whose two's complement is then in the low bits.
inline constexpr double rounder = 0x1.8p52;

/// Both multiplications add `rounder` to every element.
enum class SdpAction : std::uint8_t { add, max, min, multiply, multiply_negatives, look_up };

/// The operand is per element if that has bytes, else per channel if that is set, else the constant.
struct SdpStep {
    SdpAction action = SdpAction::add;
    double constant = 0;
    const double* per_channel = nullptr;
    ElementStream per_element{};
    LutMemo* lut = nullptr;
};

/// All the steps as one line in single precision: input * gain + bias + residual * residual_gain, kept from `low` to
/// `high`. That lies in [256, 512), and its whole part is the result plus `origin`, unless the `certain` bits of its
/// fraction are all zero. Only then are the steps needed.
struct SdpEstimate {
    static constexpr int fraction_bits = 15;
    static constexpr double origin = 384;

    const float* gains = nullptr;  ///< Each channel has one. It is null if there is no estimate.
    const float* biases = nullptr;
    const std::uint8_t* residuals = nullptr;
    float residual_gain = 0;
    float low = 0;
    float high = 0;
    std::uint32_t certain = 0;
};

/// The steps leave 32-bit integers plus `rounder`, which are saturated to int8. Inputs and output are overrun up to a
/// whole batch.
struct SdpSurface {
    static constexpr std::size_t batch = 32;

    std::span<const SdpStep> steps{};
    std::size_t first_channel = 0;
    std::size_t lanes = 0;
    std::size_t first_element = 0;
    std::size_t elements = 0;
    std::uint8_t* output = nullptr;
    const SdpEstimate* estimate = nullptr;
};

/// The lines or columns of a pooling window that are not padding.
struct WindowSpan {
    std::uint32_t first = 0;
    std::uint32_t count = 0;
};

/// The windows of one output line of one surface.
struct PoolLine {
    const std::uint8_t* first_row = nullptr;
    std::uint32_t rows = 0;
    std::uint32_t row_bytes = 0;
    std::uint32_t atom_bytes = 0;
    std::span<const WindowSpan> windows{};
};

struct KernelTable {
    const char* instruction_set = "";
    std::uint32_t block_kernels = 0;
    /// Products that one lane adds at once. A quad's weights are ordered by run of that many channels, kernel and
    /// channel. With 2 the input is int16; with 4 it is bytes, each 128 more than its element.
    std::uint32_t weight_depth = 0;

    void (*widen_atoms)(const AtomLines& lines) = nullptr;
    void (*interleave_weights)(const WeightRows& rows) = nullptr;
    void (*multiply_block)(const BlockProduct& product) = nullptr;
    /// Only one of its pieces, and only some quads: those that have `offsets`.
    void (*multiply_piece)(const BlockProduct& product, std::size_t piece,
                           std::span<const std::uint32_t> quads) = nullptr;
    /// Of `product`, the weights, offsets and pieces do not count.
    void (*multiply_diagonal)(const BlockProduct& product, const DiagonalPiece& piece) = nullptr;
    void (*transform_winograd_input)(const WinogradInput& tile) = nullptr;
    /// Of `output`, only the size and where the sums go count.
    void (*transform_winograd_products)(const WinogradProducts& band, const BlockProduct& output) = nullptr;
    /// Null where minimal filtering would not pay. The input must be padded as for an even width and height.
    void (*transform_tiles)(const BlockProduct& product, const FilterTiles& tiles) = nullptr;
    void (*filter_block)(const BlockProduct& product, const FilterTiles& tiles) = nullptr;
    /// Adds the operation's results to the sums, rounded as CACC rounds them.
    void (*accumulate_floats)(const FloatOperation& operation) = nullptr;
    /// The same in Winograd mode. The taps are a tile's 16 positions of 4 channels, and a window has sums for each of
    /// the 2 x 2 outputs in turn.
    void (*accumulate_float_tiles)(const FloatOperation& operation) = nullptr;
    void (*sdp_from_sums)(const SdpSurface& surface, const std::int32_t* input) = nullptr;
    void (*sdp_from_bytes)(const SdpSurface& surface, const std::uint8_t* input) = nullptr;
    void (*pool_extremes)(const PoolLine& line, bool greatest, std::uint8_t* room, std::uint8_t* output) = nullptr;
    void (*pool_sums)(const PoolLine& line, std::int32_t* sums) = nullptr;
    /// Repeats `multiply_block`'s arithmetic on registers alone. Returns the number of multiply-adds.
    std::uint64_t (*multiply_in_registers)(std::uint32_t rounds) = nullptr;
};

/// For the best instruction set that the processor has, or null if none has vectors.
const KernelTable* best_kernels();

}  // namespace dlavp::datapath::simd
