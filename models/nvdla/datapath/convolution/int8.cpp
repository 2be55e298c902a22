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

const void* pad_for_vectors(const ConvolutionTask& task, const PaddedShape& shape) {
    Context& context = task.context;
    if (context.simd->weight_depth == 2) {
        std::int16_t* padded = context.padded_input.take(shape.elements()).data();
        pad_input(task.conv, task.input, task.batch, padded);
        return padded;
    }
    std::uint8_t* padded = context.input.take(shape.elements()).data();
    pad_input(task.conv, task.input, task.batch, padded);
    return padded;
}

}  // namespace

void convolve_int8_with_vectors(const ConvolutionTask& task) {
    Context& context = task.context;
    const arch::Convolution& conv = task.conv;
    const PaddedShape shape = padded_shape(conv, task.input);
    const std::vector<std::uint32_t> all_offsets = quad_offsets(conv, shape);
    const std::uint32_t lanes = context.config.memory_atom;
    const std::uint32_t block_kernels = context.simd->block_kernels;
    // Blocks fill, or are cut into, whole surfaces.
    const std::uint32_t round_kernels = std::max(lanes, block_kernels);
    const std::size_t surface_sums = conv.output.positions() * lanes;
    std::int32_t* sums = context.sums.take(conv.output.positions() * round_kernels).data();

    simd::BlockProduct product{.input = pad_for_vectors(task, shape),
                               .width = conv.output.width,
                               .height = conv.output.height,
                               .x_step = shape.index(0, conv.stride.x),
                               .y_step = shape.index(conv.stride.y, 0),
                               .panel = context.weight_panel.take(all_offsets.size() * 4 * block_kernels).data(),
                               .clip_shift = conv.clip_shift,
                               .position_step = lanes};
    std::vector<std::uint32_t> offsets;
    std::uint32_t done = 0;
    std::uint32_t surface = 0;
    for (const KernelBlock& block : task.weights.blocks) {
        offsets.resize(block.quads.size());
        for (std::size_t i = 0; i < offsets.size(); ++i) offsets[i] = all_offsets[block.quads[i]];
        product.offsets = offsets;
        product.weights = block.weights.data();
        for (std::uint32_t k = 0; k < block_kernels; k += simd::piece_lanes, done += simd::piece_lanes) {
            product.pieces[k / simd::piece_lanes] = sums + done % round_kernels / lanes * surface_sums + done % lanes;
        }
        context.simd->multiply_block(product);
        for (; (surface + 1) * lanes <= done && surface * lanes < conv.weights.kernels; ++surface) {
            task.deliver(surface, sums + surface % (round_kernels / lanes) * surface_sums);
        }
    }
}

}  // namespace dlavp::datapath
