#include <bit>
#include <cassert>
#include <numeric>

#include "dlavp/models/nvdla/datapath/convolution/methods.h"

namespace dlavp::datapath {
namespace {

/// One multiplication: which weight of the kernel, and which element from the window's corner.
struct Tap {
    std::uint32_t weight = 0;
    std::uint32_t data = 0;
};
using AtomicOperation = std::vector<Tap>;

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
                operations.back().push_back(
                    {weight, static_cast<std::uint32_t>(shape.index(y, x) + weight % kernel.channels)});
            }
            assert(operations.back().size() <= AlignedProducts::most);
        }
    }
    return operations;
}

/// See simd::BoothWeights. A digit is b0 + b1 - 2 * b2, from three neighbouring bits of the significand.
void recode(Fp16 weight, simd::BoothWeights& recoded, std::uint32_t lane) {
    if (weight.is_zero()) return;
    const MacFactor factor = mac_factor(weight);
    constexpr std::uint32_t even_bits = 0x5555;
    const std::uint32_t b0 = factor.significand << 1 & even_bits;
    const std::uint32_t b1 = factor.significand & even_bits;
    const std::uint32_t b2 = factor.significand >> 1 & even_bits;
    const std::uint32_t ones = b0 ^ b1;
    const std::uint32_t twos = ~ones & (b1 ^ b2);
    const std::uint32_t negatives = (ones | twos) & (factor.negative ? ~b2 : b2);
    recoded.significands[lane] = factor.negative ? 0 - factor.significand : factor.significand;
    recoded.digits[lane] = ones | twos << 1;
    recoded.negatives[0][lane] = negatives;
    recoded.negatives[1][lane] = (ones | twos) ^ negatives;
    recoded.exponents[lane] = factor.coarse_exponent + simd::BoothWeights::exponent_offset;
}

/// The kernels of one output surface.
class FloatKernels {
public:
    FloatKernels(const ConvolutionTask& task, std::uint32_t first, std::uint32_t count, bool vectors)
        : simd_(vectors ? task.context.simd : nullptr),
          count_(count),
          size_(task.weights.layout.kernel_bytes() / 2),
          weights_(&task.weights.values[first * size_]) {
        if (simd_) recoded_ = booth_weights(task, first, count);
    }

    /// Stores the sums of one window. `factors` is `window` as CMAC holds it, which only the vector kernel uses.
    void convolve(const std::vector<AtomicOperation>& operations, const std::int16_t* window, const MacFactor* factors,
                  std::int32_t* results) {
        if (simd_) {
            std::array<double, simd::float_kernels> sums{};
            for (const AtomicOperation& taps : operations) accumulate_with_vectors(taps, factors, sums.data());
            std::transform(sums.begin(), sums.end(), results, to_fp32_bits);
            return;
        }
        for (std::uint32_t k = 0; k < count_; ++k) {
            FloatAccumulator sum;
            for (const AtomicOperation& taps : operations) accumulate_plainly(taps, window, weights_ + k * size_, sum);
            results[k] = static_cast<std::int32_t>(sum.result().bits);
        }
    }

private:
    void accumulate_with_vectors(const AtomicOperation& taps, const MacFactor* factors, double* sums) {
        // Finding the non-zero data first keeps the stores' addresses from waiting for the loads.
        std::uint64_t active = 0;
        for (auto tap = taps.rbegin(); tap != taps.rend(); ++tap) {
            active = 2 * active + (factors[tap->data].significand != 0 ? 1 : 0);
        }
        std::size_t count = 0;
        for (; active != 0; active &= active - 1) {
            const Tap tap = taps[std::countr_zero(active)];
            terms_[count].weights = &recoded_[tap.weight];
            terms_[count++].data = factors[tap.data];
        }
        if (count != 0) simd_->accumulate_floats({terms_.data(), count}, sums);
    }

    static void accumulate_plainly(const AtomicOperation& taps, const std::int16_t* window, const std::int16_t* kernel,
                                   FloatAccumulator& sum) {
        std::array<Fp16, AlignedProducts::most> weights;
        std::array<Fp16, AlignedProducts::most> data;
        for (std::size_t i = 0; i < taps.size(); ++i) {
            weights[i] = Fp16::from_bits(kernel[taps[i].weight]);
            data[i] = Fp16::from_bits(window[taps[i].data]);
        }
        const AlignedProducts aligned = multiply_floats({weights.data(), taps.size()}, {data.data(), taps.size()});
        if (aligned.nan.is_nan()) sum.add_nan(aligned.nan);
        sum.add({std::accumulate(aligned.products.begin(), aligned.products.end(), std::int64_t{0}),
                 aligned.coarse_exponent});
    }

    const simd::KernelTable* simd_;
    std::uint32_t count_;
    std::size_t size_;
    const std::int16_t* weights_;
    std::vector<simd::BoothWeights> recoded_;
    std::array<simd::FloatTerm, AlignedProducts::most> terms_{};
};

}  // namespace

std::int32_t to_fp32_bits(double sum) {
    constexpr std::uint64_t unit = 1 << (53 - 24);
    const std::uint64_t rounded = (std::bit_cast<std::uint64_t>(sum) + unit / 2) & ~(unit - 1);
    return std::bit_cast<std::int32_t>(static_cast<float>(std::bit_cast<double>(rounded)));
}

std::vector<simd::BoothWeights> booth_weights(const ConvolutionTask& task, std::uint32_t first, std::uint32_t count) {
    std::vector<simd::BoothWeights> recoded(task.weights.layout.kernel_bytes() / 2);
    const std::int16_t* weight = &task.weights.values[first * recoded.size()];
    for (std::uint32_t k = 0; k < count; ++k) {
        for (simd::BoothWeights& lanes : recoded) recode(Fp16::from_bits(*weight++), lanes, k);
    }
    return recoded;
}

bool is_free_of_nans(const ConvolutionTask& task, std::span<const std::int16_t> data) {
    const auto is_nan = [](std::int16_t bits) { return Fp16::from_bits(bits).is_nan(); };
    return (task.conv.nan_to_zero || task.weights.specials.nan == 0) && std::none_of(data.begin(), data.end(), is_nan);
}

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
    const arch::Convolution& conv = task.conv;
    assert(atom_channels(task.context.config, conv.precision) == simd::float_kernels);
    const std::vector<AtomicOperation> operations = atomic_operations(task, shape);
    const bool vectors = is_free_of_nans(task, padded);
    std::vector<MacFactor> factors(padded.size());
    for (std::size_t i = 0; i < padded.size(); ++i) factors[i] = mac_factor(Fp16::from_bits(padded[i]));
    for_each_output_surface(task, [&](std::uint32_t first, std::uint32_t count, std::span<std::int32_t> sums) {
        FloatKernels kernels(task, first, count, vectors);
        std::int32_t* result = sums.data();
        for (std::size_t y = 0; y < conv.output.height; ++y) {
            for (std::size_t x = 0; x < conv.output.width; ++x) {
                const std::size_t window = shape.index(y * conv.stride.y, x * conv.stride.x);
                kernels.convolve(operations, &padded[window], &factors[window], result);
                result += simd::float_kernels;
            }
        }
    });
}

}  // namespace dlavp::datapath
