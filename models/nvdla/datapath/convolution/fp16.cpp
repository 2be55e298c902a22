#include <cassert>
#include <functional>
#include <numeric>
#include <utility>

#include "dlavp/models/nvdla/datapath/convolution/methods.h"

namespace dlavp::datapath {
namespace {

/// In the order in which CACC adds them up, which is that of the stored weights.
std::vector<AtomicOperation> atomic_operations(const ConvolutionTask& task, const PaddedShape& shape) {
    const arch::WeightLayout& layout = task.weights.layout;
    const arch::Size kernel = layout.kernel;
    const std::uint32_t channels = layout.image ? kernel.width * kernel.channels : kernel.channels;
    const std::uint32_t positions = layout.image ? kernel.height : kernel.height * kernel.width;
    std::vector<AtomicOperation> operations;
    for (std::uint32_t first = 0; first < channels; first += layout.block_channels) {
        for (std::uint32_t position = 0; position < positions; ++position) {
            if (position % layout.joined_positions == 0) operations.emplace_back();
            for (std::uint32_t c = first; c < std::min(channels, first + layout.block_channels); ++c) {
                const std::uint32_t weight = position * channels + c;
                const std::size_t y = weight / kernel.channels / kernel.width * task.conv.dilation.y;
                const std::size_t x = weight / kernel.channels % kernel.width * task.conv.dilation.x;
                operations.back().weights.push_back(weight);
                operations.back().taps.push_back(
                    static_cast<std::uint32_t>(shape.index(y, x) + weight % kernel.channels));
            }
            assert(operations.back().taps.size() <= AlignedProducts::most);
        }
    }
    return operations;
}

std::vector<std::uint32_t> window_corners(const arch::Convolution& conv, const PaddedShape& shape) {
    std::vector<std::uint32_t> corners;
    corners.reserve(conv.output.positions());
    for (std::size_t y = 0; y < conv.output.height; ++y) {
        for (std::size_t x = 0; x < conv.output.width; ++x)
            corners.push_back(static_cast<std::uint32_t>(shape.index(y * conv.stride.y, x * conv.stride.x)));
    }
    return corners;
}

Fp32 float_dot_product(std::span<const AtomicOperation> operations, const std::int16_t* window,
                       const std::int16_t* kernel) {
    FloatAccumulator sum;
    for (const AtomicOperation& operation : operations) {
        const std::size_t count = operation.taps.size();
        std::array<Fp16, AlignedProducts::most> weights;
        std::array<Fp16, AlignedProducts::most> data;
        for (std::size_t i = 0; i < count; ++i) {
            weights[i] = Fp16::from_bits(kernel[operation.weights[i]]);
            data[i] = Fp16::from_bits(window[operation.taps[i]]);
        }
        const AlignedProducts aligned = multiply_floats({weights.data(), count}, {data.data(), count});
        if (aligned.nan.is_nan()) sum.add_nan(aligned.nan);
        sum.add({std::accumulate(aligned.products.begin(), aligned.products.end(), std::int64_t{0}),
                 aligned.coarse_exponent});
    }
    return sum.result();
}

}  // namespace

AlignedProducts multiply_floats(std::span<const Fp16> weights, std::span<const Fp16> data) {
    AlignedProducts aligned;
    for (const std::span<const Fp16> factors : {weights, data}) {
        const auto nan = std::find_if(factors.begin(), factors.end(), [](Fp16 value) { return value.is_nan(); });
        if (nan != factors.end()) return {.nan = *nan};
    }
    const auto active = [&](std::size_t i) { return !weights[i].is_zero() && !data[i].is_zero(); };
    const auto exponent = [&](std::size_t i) {
        return mac_factor(weights[i]).coarse_exponent + mac_factor(data[i]).coarse_exponent;
    };
    for (std::size_t i = 0; i < data.size(); ++i) {
        if (active(i)) aligned.coarse_exponent = std::max(aligned.coarse_exponent, exponent(i));
    }
    for (std::size_t i = 0; i < data.size(); ++i) {
        if (!active(i)) continue;
        aligned.products[i] =
            aligned_product(mac_factor(weights[i]), mac_factor(data[i]), 4 * (aligned.coarse_exponent - exponent(i)));
    }
    return aligned;
}

void convolve_floats(const ConvolutionTask& task, const PaddedShape& shape, std::span<const std::int16_t> padded) {
    assert(atom_channels(task.context.config, task.conv.precision) == simd::float_kernels);
    std::vector<AtomicOperation> operations = atomic_operations(task, shape);
    std::vector<std::uint32_t> windows = window_corners(task.conv, shape);
    if (FloatMultiplier::suits(task, padded)) {
        FloatMultiplier multiplier(task, padded, std::move(operations), std::move(windows));
        return for_each_output_surface(task, std::bind_front(&FloatMultiplier::multiply, &multiplier));
    }
    const std::size_t kernel_weights = task.weights.layout.kernel_bytes() / sizeof(std::int16_t);
    for_each_output_surface(task, [&](std::uint32_t first, std::uint32_t kernels, std::span<std::int32_t> sums) {
        for (std::size_t i = 0; i < windows.size(); ++i) {
            for (std::uint32_t k = 0; k < kernels; ++k) {
                const std::int16_t* kernel = &task.weights.values[(first + k) * kernel_weights];
                sums[i * simd::float_kernels + k] =
                    static_cast<std::int32_t>(float_dot_product(operations, &padded[windows[i]], kernel).bits);
            }
        }
    });
}

}  // namespace dlavp::datapath
