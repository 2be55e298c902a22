#include "dlavp/models/nvdla/datapath/convolution/methods.h"

namespace dlavp::datapath {
namespace {

/// Where each quad of a kernel finds its data, in elements from the window's corner.
std::vector<std::uint32_t> quad_offsets(const arch::Convolution& conv, const PaddedShape& shape) {
    const arch::Size kernel = conv.weights.kernel;
    std::vector<std::uint32_t> offsets;
    for (std::size_t y = 0; y < kernel.height; ++y) {
        for (std::size_t x = 0; x < kernel.width; ++x) {
            for (std::size_t c = 0; c < kernel.channels; c += 4) {
                offsets.push_back(
                    static_cast<std::uint32_t>(shape.index(y * conv.dilation.y, x * conv.dilation.x) + c));
            }
        }
    }
    return offsets;
}

const void* pad_for_vectors(const ConvolutionTask& task, const arch::Convolution& conv, const PaddedShape& shape) {
    Context& context = task.context;
    if (context.simd->weight_depth == 2) {
        std::int16_t* padded = context.padded_input.take(shape.elements()).data();
        pad_input(conv, task.input, task.batch, padded);
        return padded;
    }
    std::uint8_t* padded = context.input.take(shape.elements()).data();
    pad_input(conv, task.input, task.batch, padded);
    return padded;
}

arch::Size in_whole_tiles(arch::Size size) {
    return {arch::align_up(size.width, 2), arch::align_up(size.height, 2), size.channels};
}

/// It computes four times each sum, which must fit 32 bits, and has to save more than its transforms cost.
bool suits_minimal_filtering(const ConvolutionTask& task) {
    const arch::Convolution& conv = task.conv;
    const arch::Size kernel = conv.weights.kernel;
    if (!task.context.simd->filter_block || kernel.width != 3 || kernel.height != 3) return false;
    if (conv.stride != arch::Pair{} || conv.dilation != arch::Pair{}) return false;
    if (kernel.channels < 32 || 9 * kernel.channels >= 1U << 15) return false;
    const auto dense = std::count_if(task.weights.blocks.begin(), task.weights.blocks.end(),
                                     [](const KernelBlock& block) { return !block.sparse; });
    return dense >= static_cast<std::ptrdiff_t>(task.weights.blocks.size() + 1) / 2 && conv.output.positions() >= 12 &&
           2 * in_whole_tiles(conv.output).positions() <= 3 * conv.output.positions();
}

/// Multiplies one batch's input by each block of kernels.
class BlockMultiplier {
public:
    explicit BlockMultiplier(const ConvolutionTask& task) : simd_(*task.context.simd) {
        const bool filters = suits_minimal_filtering(task);
        arch::Convolution conv = task.conv;
        if (filters) conv.output = in_whole_tiles(conv.output);
        const PaddedShape shape = padded_shape(conv, task.input);
        all_offsets_ = quad_offsets(conv, shape);
        product_ = {
            .input = pad_for_vectors(task, conv, shape),
            .width = task.conv.output.width,
            .height = task.conv.output.height,
            .x_step = shape.index(0, conv.stride.x),
            .y_step = shape.index(conv.stride.y, 0),
            .panel = task.context.weight_panel.take(2 * all_offsets_.size() * 4 * simd_.block_kernels + 512).data(),
            .clip_shift = conv.clip_shift,
            .position_step = task.context.config.memory_atom};
        if (!filters) return;
        tiles_.channels = arch::align_up(conv.weights.kernel.channels, 16);
        tiles_.transformed = task.context.filter_tiles.take(conv.output.positions() / 4 * tiles_.tile_step()).data();
        simd_.transform_tiles(product_, tiles_);
    }

    void multiply(const KernelBlock& block, const KernelBlock& next, const std::array<std::int32_t*, 4>& pieces) {
        offsets_.resize(block.quads.size());
        for (std::size_t i = 0; i < offsets_.size(); ++i) offsets_[i] = all_offsets_[block.quads[i]];
        product_.offsets = block.sparse ? offsets_ : all_offsets_;
        product_.weights = block.weights.data();
        product_.next_weights = next.weights;
        product_.pieces = pieces;
        if (tiles_.transformed && !block.sparse) {
            simd_.filter_block(product_, tiles_);
        } else {
            simd_.multiply_block(product_);
        }
    }

private:
    const simd::KernelTable& simd_;
    std::vector<std::uint32_t> all_offsets_;
    std::vector<std::uint32_t> offsets_;
    simd::BlockProduct product_;
    simd::FilterTiles tiles_;
};

}  // namespace

void convolve_int8_with_vectors(const ConvolutionTask& task) {
    const std::vector<KernelBlock>& blocks = task.weights.blocks;
    const std::uint32_t lanes = task.context.config.memory_atom;
    const std::uint32_t block_kernels = task.context.simd->block_kernels;
    // Blocks fill, or are cut into, whole surfaces.
    const std::uint32_t round_kernels = std::max(lanes, block_kernels);
    const std::size_t surface_sums = task.conv.output.positions() * lanes;
    std::int32_t* sums = task.context.sums.take(task.conv.output.positions() * round_kernels).data();

    BlockMultiplier multiplier(task);
    std::uint32_t done = 0;
    std::uint32_t surface = 0;
    for (std::size_t i = 0; i < blocks.size(); ++i) {
        std::array<std::int32_t*, 4> pieces{};
        for (std::uint32_t k = 0; k < block_kernels; k += simd::piece_lanes, done += simd::piece_lanes) {
            pieces[k / simd::piece_lanes] = sums + done % round_kernels / lanes * surface_sums + done % lanes;
        }
        multiplier.multiply(blocks[i], blocks[std::min(i + 1, blocks.size() - 1)], pieces);
        for (; (surface + 1) * lanes <= done && surface * lanes < task.conv.weights.kernels; ++surface) {
            task.deliver(surface, sums + surface % (round_kernels / lanes) * surface_sums);
        }
    }
}

}  // namespace dlavp::datapath
