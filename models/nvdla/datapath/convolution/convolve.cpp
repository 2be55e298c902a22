#include "dlavp/models/nvdla/datapath/convolution/methods.h"

namespace dlavp::datapath {
namespace {

/// `window` is the padded input under the kernel's first position.
std::int64_t integer_dot_product(const arch::Convolution& conv, const PaddedShape& shape, const std::int16_t* window,
                                 const std::int16_t* weights) {
    const arch::Size kernel = conv.weights.kernel;
    std::int64_t sum = 0;
    for (std::size_t y = 0; y < kernel.height; ++y) {
        for (std::size_t x = 0; x < kernel.width; ++x) {
            const std::int16_t* data = window + shape.index(y * conv.dilation.y, x * conv.dilation.x);
            for (std::size_t c = 0; c < kernel.channels; ++c) sum += data[c] * *weights++;
        }
    }
    return sum;
}

void convolve_integers(const ConvolutionTask& task, const PaddedShape& shape, std::span<const std::int16_t> padded) {
    const arch::Convolution& conv = task.conv;
    const std::uint32_t lanes = atom_channels(task.context.config, conv.precision);
    const std::size_t kernel_weights = conv.weights.kernel.positions() * conv.weights.kernel.channels;
    for_each_output_surface(task, [&](std::uint32_t first, std::uint32_t kernels, std::span<std::int32_t> sums) {
        for (std::size_t y = 0; y < conv.output.height; ++y) {
            for (std::size_t x = 0; x < conv.output.width; ++x) {
                const std::int16_t* window = &padded[shape.index(y * conv.stride.y, x * conv.stride.x)];
                for (std::uint32_t k = 0; k < kernels; ++k) {
                    const std::int16_t* weights = &task.weights.values[(first + k) * kernel_weights];
                    sums[(y * conv.output.width + x) * lanes + k] =
                        clip_sum(task, integer_dot_product(conv, shape, window, weights));
                }
            }
        }
    });
}

}  // namespace

std::int32_t clip_sum(const ConvolutionTask& task, std::int64_t sum) {
    const unsigned accumulator_width = task.conv.precision == arch::Precision::int8 ? 34 : 48;
    const std::int64_t shifted = shift_right_rounded(saturate(sum, accumulator_width), task.conv.clip_shift);
    task.saturated += saturate(shifted, 32) != shifted;
    return static_cast<std::int32_t>(saturate(shifted, 32));
}

double largest_sum(const arch::Convolution& conv) {
    const std::uint64_t products = conv.weights.kernel.positions() * conv.weights.kernel.channels;
    const std::uint64_t largest = products << (2 * element_bits(conv.precision) - 2);
    return std::min(0x1p31, static_cast<double>((largest >> conv.clip_shift) + 1));
}

void convolve(const ConvolutionTask& task) {
    if (task.weights.values.empty()) {
        return task.conv.winograd ? convolve_int8_winograd_with_vectors(task) : convolve_int8_with_vectors(task);
    }
    const PaddedShape shape = padded_shape(task.conv, task.input);
    const std::span<std::int16_t> padded = task.context.padded_input.take(shape.elements());
    pad_input(task.context.simd, task.conv, task.input, task.batch, padded.data());
    if (task.conv.winograd) {
        convolve_winograd(task, shape, padded);
    } else if (task.conv.precision == arch::Precision::fp16) {
        convolve_floats(task, shape, padded);
    } else {
        convolve_integers(task, shape, padded);
    }
}

}  // namespace dlavp::datapath
