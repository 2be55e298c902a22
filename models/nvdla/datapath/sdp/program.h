#pragma once

#include <memory>
#include <vector>

#include "dlavp/models/nvdla/datapath/context.h"
#include "dlavp/models/nvdla/datapath/sdp/operands.h"

namespace dlavp::datapath {

struct SdpProgram {
    simd::SdpEstimate estimate{};
    std::vector<simd::SdpStep> steps{};
    std::unique_ptr<LutMemo> lut{};
    // The estimate and the steps point into these.
    std::vector<float> estimate_terms{};
    std::vector<double> channel_operands{};
    /// It holds all its operands, so it serves again for as long as they are the same in memory.
    bool self_contained = true;
};

/// Turns an int8 layer into steps for the vector kernel, for inputs of at most `input_bound` in magnitude. The kernel
/// computes in doubles; where those might not be exact, or the layer needs anything else, there is no program.
std::shared_ptr<const SdpProgram> make_sdp_program(Context& context, const arch::Sdp& sdp,
                                                   const LayerOperands& operands, double input_bound);

}  // namespace dlavp::datapath
