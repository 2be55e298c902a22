#include "dlavp/models/nvdla/datapath/convolution/methods.h"

namespace dlavp::datapath {
namespace {

/// The padded input as the vector kernel takes it: surface after surface, or as one surface with all channels.
struct VectorInput {
    const void* elements = nullptr;
    PaddedShape surface{};
};

VectorInput pad_for_vectors(const ConvolutionTask& task, const arch::Convolution& conv) {
    Context& context = task.context;
    const PaddedShape shape = padded_shape(conv, task.input);
    if (context.simd->weight_depth == 2) {
        std::int16_t* padded = context.padded_input.take(shape.elements()).data();
        pad_input(task.context.simd, conv, task.input, task.batch, padded);
        return {padded, shape};
    }
    std::uint8_t* padded = context.input.take(shape.elements()).data();
    pad_surfaces(conv, task.input, task.batch, padded);
    return {padded, {shape.width, shape.height, task.input.lanes}};
}

/// Where each quad of a kernel finds its data, in elements from the window's corner.
std::span<const std::uint32_t> quad_offsets(Context& context, const arch::Convolution& conv,
                                            const PaddedShape& surface) {
    const arch::Size kernel = conv.weights.kernel;
    const std::size_t quads = arch::divide_up(kernel.channels, 4);
    const std::span<std::uint32_t> offsets = context.quad_offsets.take(kernel.positions() * quads);
    for (std::size_t quad = 0, first = 0, lane = 0; quad < quads; ++quad, lane += 4) {
        if (lane == surface.channels) {
            lane = 0;
            first += surface.elements();
        }
        offsets[quad] = static_cast<std::uint32_t>(first + lane);
    }
    for (std::size_t y = 0, next = 0; y < kernel.height; ++y) {
        for (std::size_t x = 0; x < kernel.width; ++x) {
            const auto tap = static_cast<std::uint32_t>(surface.index(y * conv.dilation.y, x * conv.dilation.x));
            for (std::size_t quad = 0; quad < quads; ++quad) offsets[next++] = offsets[quad] + tap;
        }
    }
    return offsets;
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
    return conv.output.positions() >= 12 && 2 * in_whole_tiles(conv.output).positions() <= 3 * conv.output.positions();
}

/// Dense blocks go to minimal filtering or to the vector kernel, and sparse ones to that kernel piece by piece.
class DirectMultiplier final : public BlockMultiplier {
public:
    explicit DirectMultiplier(const ConvolutionTask& task)
        : context_(task.context), simd_(*task.context.simd), filters_(suits_minimal_filtering(task)) {
        arch::Convolution conv = task.conv;
        if (filters_) conv.output = in_whole_tiles(conv.output);
        const VectorInput input = pad_for_vectors(task, conv);
        all_offsets_ = quad_offsets(context_, conv, input.surface);
        product_ = {
            .input = input.elements,
            .width = task.conv.output.width,
            .height = task.conv.output.height,
            .x_step = input.surface.index(0, conv.stride.x),
            .y_step = input.surface.index(conv.stride.y, 0),
            .panel = task.context.weight_panel.take(2 * all_offsets_.size() * 4 * simd_.block_kernels + 512).data(),
            .clip_shift = conv.clip_shift,
            .position_step = task.context.config.memory_atom};
        tiles_.channels = arch::align_up(conv.weights.kernel.channels, 16);
    }

    void multiply(const KernelBlock& block, std::span<const std::uint8_t> next_weights, const Pieces& pieces,
                  std::size_t needed) override {
        product_.weights = block.weights.data();
        product_.next_weights = block.sparse ? std::span<const std::uint8_t>() : next_weights;
        product_.pieces = pieces;
        if (block.sparse) return multiply_pieces(block, needed);
        product_.offsets = all_offsets_;
        if (!filters_) return simd_.multiply_block(product_);
        if (!tiles_.transformed) {
            const std::size_t tiles = (product_.width + 1) / 2 * ((product_.height + 1) / 2);
            tiles_.transformed = context_.filter_tiles.take(tiles * tiles_.tile_step()).data();
            simd_.transform_tiles(product_, tiles_);
        }
        simd_.filter_block(product_, tiles_);
    }

private:
    void multiply_pieces(const KernelBlock& block, std::size_t count) {
        for (std::size_t piece = 0; piece < count; ++piece) {
            const std::vector<std::uint32_t>& quads = block.quads[piece];
            const std::span<std::uint32_t> offsets = context_.piece_offsets.take(quads.size());
            for (std::size_t i = 0; i < quads.size(); ++i) offsets[i] = all_offsets_[quads[i]];
            if (block.diagonals[piece].empty()) {
                product_.offsets = offsets;
                simd_.multiply_piece(product_, piece, quads);
            } else {
                simd_.multiply_diagonal(product_, {offsets, block.diagonals[piece].data(), product_.pieces[piece]});
            }
        }
    }

    Context& context_;
    const simd::KernelTable& simd_;
    bool filters_;
    std::span<const std::uint32_t> all_offsets_;
    simd::BlockProduct product_;
    simd::FilterTiles tiles_;
};

}  // namespace

void convolve_int8_with_vectors(const ConvolutionTask& task) { DirectMultiplier(task).multiply_all(task); }

void BlockMultiplier::multiply_all(const ConvolutionTask& task) {
    const std::vector<KernelBlock>& packed = task.weights.blocks;
    const BlockPacker packer(task.context, task.weights.layout, task.weights.in_memory);
    const std::uint32_t lanes = task.context.config.memory_atom;
    const std::uint32_t block_kernels = task.context.simd->block_kernels;
    // Blocks fill, or are cut into, whole surfaces.
    const std::uint32_t round_kernels = std::max(lanes, block_kernels);
    const std::size_t surface_sums = task.conv.output.positions() * lanes;
    std::int32_t* sums = task.context.sums.take(task.conv.output.positions() * round_kernels).data();

    std::uint32_t done = 0;
    std::uint32_t surface = 0;
    for (std::uint32_t i = 0; i < packer.blocks(); ++i) {
        const std::size_t needed =
            std::min(block_kernels, arch::align_up(task.conv.weights.kernels, lanes) - done) / simd::piece_lanes;
        Pieces pieces{};
        for (std::uint32_t k = 0; k < block_kernels; k += simd::piece_lanes, done += simd::piece_lanes) {
            pieces[k / simd::piece_lanes] = sums + done % round_kernels / lanes * surface_sums + done % lanes;
        }
        if (packed.empty()) {
            std::uint8_t* room = task.context.kernel_block.take(packer.block_bytes()).data();
            multiply(packer.pack(i, room), packer.source(i + 1), pieces, needed);
        } else {
            multiply(packed[i], packed[std::min(i + 1, packer.blocks() - 1)].weights, pieces, needed);
        }
        for (; (surface + 1) * lanes <= done && surface * lanes < task.conv.weights.kernels; ++surface) {
            task.deliver(surface, sums + surface % (round_kernels / lanes) * surface_sums);
        }
    }
}

}  // namespace dlavp::datapath
