#include <algorithm>

#include "dlavp/models/nvdla/datapath/convolution/methods.h"

// This gives the sums of `convolve_winograd`, from the kernels of direct convolution.

namespace dlavp::datapath {
namespace {

class WinogradMultiplier final : public BlockMultiplier {
public:
    explicit WinogradMultiplier(const ConvolutionTask& task)
        : context_(task.context),
          simd_(*task.context.simd),
          channels_(task.conv.weights.kernel.channels),
          across_(task.conv.output.width / 2),
          lines_(task.conv.output.height / 2),
          element_bytes_(4 / simd_.weight_depth),
          // The odd cache line keeps the positions from sharing a cache set.
          position_step_(across_ * lines_ * channels_ + vector_alignment),
          tiles_(context_.winograd_tiles.take(positions * position_step_ * element_bytes_)),
          output_{.width = task.conv.output.width,
                  .clip_shift = task.conv.clip_shift,
                  .position_step = context_.config.memory_atom} {
        transform_input(task);
    }

    // A band of tiles at a time keeps the products in the cache.
    void multiply(const KernelBlock& block, std::span<const std::uint8_t> next_weights, const Pieces& pieces,
                  std::size_t /*needed*/) override {
        constexpr std::size_t band_tiles = 128;
        const std::size_t band_lines = arch::divide_up(lines_, arch::divide_up(across_ * lines_, band_tiles));
        const std::span<std::uint32_t> offsets = context_.quad_offsets.take(channels_ / 4);
        for (std::uint32_t quad = 0; quad < offsets.size(); ++quad) offsets[quad] = 4 * quad;
        const std::size_t weight_bytes = channels_ * simd_.block_kernels;
        simd::BlockProduct product{.height = 1,
                                   .x_step = channels_,
                                   .y_step = position_step_ - vector_alignment,
                                   .offsets = offsets,
                                   .panel = context_.weight_panel.take(2 * weight_bytes + 512).data(),
                                   .position_step = simd_.block_kernels};
        output_.pieces = pieces;
        for (std::size_t line = 0; line < lines_; line += band_lines) {
            const std::size_t lines = std::min(band_lines, lines_ - line);
            product.width = lines * across_;
            const std::size_t sums = product.width * simd_.block_kernels;
            std::int32_t* products = context_.winograd_products.take(positions * sums).data();
            for (std::size_t i = 0; i < positions; ++i) {
                product.input = element(i * position_step_ + line * across_ * channels_);
                product.weights = &block.weights[i * weight_bytes];
                product.next_weights = line == 0 && next_weights.size() == block.weights.size()
                                           ? next_weights.subspan(i * weight_bytes, weight_bytes)
                                           : std::span<const std::uint8_t>();
                for (std::size_t piece = 0; piece < simd::most_pieces; ++piece)
                    product.pieces[piece] = products + i * sums + piece * simd::piece_lanes;
                simd_.multiply_block(product);
            }
            simd_.transform_winograd_products({products, line, lines}, output_);
        }
    }

private:
    static constexpr std::size_t positions = 16;

    std::uint8_t* element(std::size_t index) const { return &tiles_[index * element_bytes_]; }

    void transform_input(const ConvolutionTask& task) const {
        const arch::Pair stride = task.conv.stride;
        const PaddedShape shape = padded_shape(task.conv, task.input);
        std::int16_t* padded = context_.padded_input.take(shape.elements()).data();
        pad_input(task.context.simd, task.conv, task.input, task.batch, padded);
        simd::WinogradInput input{.x_step = shape.index(0, stride.x),
                                  .y_step = shape.index(stride.y, 0),
                                  .channels = shape.channels * stride.x,
                                  .shift = task.conv.winograd_shift,
                                  .position_step = position_step_};
        for (std::size_t tile = 0; tile < across_ * lines_; ++tile) {
            for (std::size_t row = 0; row < stride.y; ++row) {
                input.corner = padded + shape.index(tile / across_ * 2 * stride.y + row, tile % across_ * 2 * stride.x);
                input.transformed = element(tile * channels_ + row * input.channels);
                simd_.transform_winograd_input(input);
            }
        }
    }

    Context& context_;
    const simd::KernelTable& simd_;
    std::size_t channels_;
    std::size_t across_;
    std::size_t lines_;
    std::size_t element_bytes_;
    std::size_t position_step_;
    std::span<std::uint8_t> tiles_;  ///< They go by position in the tile, then by tile, then by channel.
    simd::BlockProduct output_;
};

}  // namespace

void convolve_int8_winograd_with_vectors(const ConvolutionTask& task) { WinogradMultiplier(task).multiply_all(task); }

}  // namespace dlavp::datapath
