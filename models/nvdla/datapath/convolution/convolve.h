#pragma once

#include <cstdint>
#include <functional>

#include "dlavp/models/nvdla/datapath/convolution/input.h"
#include "dlavp/models/nvdla/datapath/convolution/weights.h"

namespace dlavp::datapath {

/// One batch of one layer.
struct ConvolutionTask {
    Context& context;
    const arch::Convolution& conv;
    const BufferedInput& input;
    const BufferedWeights& weights;
    std::uint32_t batch;
    /// Takes CACC's results for each output surface in turn: every position's atom of channels, as integers or as the
    /// bits of fp32s. Channels beyond the last kernel are zero.
    std::function<void(std::uint32_t surface, const std::int32_t* sums)> deliver;
    std::uint32_t& saturated;
};

void convolve(const ConvolutionTask& task);

/// No integer that `convolve` delivers is larger in magnitude.
double largest_sum(const arch::Convolution& conv);

}  // namespace dlavp::datapath
