#pragma once

#include <array>
#include <span>
#include <vector>

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/models/nvdla/datapath/arithmetic/fp16_mac.h"
#include "dlavp/models/nvdla/datapath/convolution/convolve.h"

// The ways in which `convolve` works, and what they share.

namespace dlavp::datapath {

void convolve_int8_with_vectors(const ConvolutionTask& task);
void convolve_int8_winograd_with_vectors(const ConvolutionTask& task);
void convolve_floats(const ConvolutionTask& task, const PaddedShape& shape, std::span<const std::int16_t> padded);
void convolve_winograd(const ConvolutionTask& task, const PaddedShape& shape, std::span<const std::int16_t> padded);

/// Where the sums of a block's kernels go, as simd::BlockProduct::pieces.
using Pieces = std::array<std::int32_t*, simd::most_pieces>;

/// Multiplies one batch's input by each block of int8 kernels.
class BlockMultiplier {
public:
    virtual ~BlockMultiplier() = default;

    /// Only the first `needed` pieces have to be written.
    virtual void multiply(const KernelBlock& block, std::span<const std::uint8_t> next_weights, const Pieces& pieces,
                          std::size_t needed) = 0;
    /// Takes all the task's blocks through `multiply`, and delivers the sums.
    void multiply_all(const ConvolutionTask& task);
};

/// CACC's last step for integers.
std::int32_t clip_sum(const ConvolutionTask& task, std::int64_t sum);

/// One fp16 atomic operation, before its products are added.
struct AlignedProducts {
    static constexpr std::size_t most = simd::most_float_taps;

    std::array<std::int32_t, most> products{};
    std::uint32_t coarse_exponent = 0;
    Fp16 nan{};  ///< The first NaN among the weights wins, and then the data's.
};

AlignedProducts multiply_floats(std::span<const Fp16> weights, std::span<const Fp16> data);

/// The multiplications of one atomic operation.
struct AtomicOperation {
    std::vector<std::uint32_t> weights{};  ///< These count within a kernel.
    std::vector<std::uint32_t> taps{};     ///< These count from a window's corner.
};

/// An fp16 layer on the vector kernels.
class FloatMultiplier {
public:
    /// The vector kernels take no NaNs.
    static bool suits(const ConvolutionTask& task, std::span<const std::int16_t> data);

    /// The operations are in the order in which CACC adds them up, and `windows` are where each begins in `data`.
    FloatMultiplier(const ConvolutionTask& task, std::span<const std::int16_t> data,
                    std::vector<AtomicOperation> operations, std::vector<std::uint32_t> windows);

    /// Gives CACC's results for the kernels of one surface, by window, by output of a Winograd tile, and by lane.
    void multiply(std::uint32_t first_kernel, std::uint32_t kernels, std::span<std::int32_t> results);

private:
    const ConvolutionTask& task_;
    std::vector<simd::FloatFactor> factors_;
    std::vector<AtomicOperation> operations_;
    std::vector<std::uint32_t> windows_;
    std::vector<double> sums_;
};

/// Calls fill(first kernel, kernels, zeroed sums) for each output surface, and delivers the sums.
template <typename Fill>
void for_each_output_surface(const ConvolutionTask& task, Fill fill) {
    const std::uint32_t lanes = atom_channels(task.context.config, task.conv.precision);
    const std::uint32_t kernels = task.conv.weights.kernels;
    for (std::uint32_t first = 0; first < kernels; first += lanes) {
        const std::span<std::int32_t> sums = task.context.sums.take(task.conv.output.positions() * lanes);
        std::fill(sums.begin(), sums.end(), 0);
        fill(first, std::min(lanes, kernels - first), sums);
        task.deliver(first / lanes, sums.data());
    }
}

}  // namespace dlavp::datapath
