#include <algorithm>
#include <bit>
#include <utility>

#include "dlavp/models/nvdla/datapath/arithmetic/fp16_mac.h"
#include "dlavp/models/nvdla/datapath/convolution/methods.h"

namespace dlavp::datapath {
namespace {

simd::FloatFactor vector_factor(std::int16_t bits) {
    const MacFactor factor = mac_factor(Fp16::from_bits(bits));
    const int significand = static_cast<int>(factor.significand);
    const int exponent = significand == 0 ? simd::FloatFactor::absent : static_cast<int>(factor.coarse_exponent);
    return {static_cast<std::uint16_t>(significand),
            static_cast<std::int16_t>(factor.negative ? -significand : significand),
            static_cast<std::int16_t>(exponent), static_cast<std::uint16_t>(factor.negative)};
}

/// FloatAccumulator's result for a sum that the vector kernel has kept: ties round away from zero.
std::int32_t to_fp32_bits(double sum) {
    constexpr std::uint64_t unit = 1 << (53 - 24);
    const std::uint64_t rounded = (std::bit_cast<std::uint64_t>(sum) + unit / 2) & ~(unit - 1);
    return std::bit_cast<std::int32_t>(static_cast<float>(std::bit_cast<double>(rounded)));
}

}  // namespace

bool FloatMultiplier::suits(const ConvolutionTask& task, std::span<const std::int16_t> data) {
    const auto is_nan = [](std::int16_t bits) { return Fp16::from_bits(bits).is_nan(); };
    return task.context.simd != nullptr && task.conv.precision == arch::Precision::fp16 &&
           (task.conv.nan_to_zero || task.weights.specials.nan == 0) && std::none_of(data.begin(), data.end(), is_nan);
}

FloatMultiplier::FloatMultiplier(const ConvolutionTask& task, std::span<const std::int16_t> data,
                                 std::vector<AtomicOperation> operations, std::vector<std::uint32_t> windows)
    : task_(task), factors_(data.size()), operations_(std::move(operations)), windows_(std::move(windows)) {
    std::transform(data.begin(), data.end(), factors_.begin(), vector_factor);
}

void FloatMultiplier::multiply(std::uint32_t first_kernel, std::uint32_t kernels, std::span<std::int32_t> results) {
    const simd::KernelTable& simd = *task_.context.simd;
    const auto accumulate = task_.conv.winograd ? simd.accumulate_float_tiles : simd.accumulate_floats;
    const std::size_t kernel_weights = task_.weights.layout.kernel_bytes() / sizeof(std::int16_t);
    sums_.assign(results.size(), 0);
    std::array<simd::FloatOperation::Weights, simd::most_float_taps> weights{};
    for (const AtomicOperation& operation : operations_) {
        for (std::uint32_t k = 0; k < kernels; ++k) {
            const std::int16_t* kernel = &task_.weights.values[(first_kernel + k) * kernel_weights];
            for (std::size_t tap = 0; tap < operation.weights.size(); ++tap)
                weights[tap][k] = static_cast<std::uint16_t>(kernel[operation.weights[tap]]);
        }
        accumulate({operation.taps, weights.data(), factors_.data(), windows_, sums_.data()});
    }
    std::transform(sums_.begin(), sums_.end(), results.begin(), to_fp32_bits);
}

}  // namespace dlavp::datapath
