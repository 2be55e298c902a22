#pragma once

#include <limits>
#include <span>
#include <vector>

#include "dlavp/models/nvdla/datapath/context.h"

namespace dlavp::datapath {

/// Folds a layer's steps into a simd::SdpEstimate, and bounds how far that can be from what the steps give. The usual
/// layer rounds twice, but the first time to so many bits that it seldom shows in the result.
class EstimateBuilder {
public:
    /// With no channels it makes no estimate.
    EstimateBuilder(Context& context, std::size_t channels);

    /// Takes the next step, whose operands have nothing of simd::rounder in them.
    void note(const simd::SdpStep& step);
    /// The estimate points into `terms`.
    simd::SdpEstimate finish(std::vector<float>& terms) const;

private:
    struct Range {
        double low = -std::numeric_limits<double>::infinity();
        double high = std::numeric_limits<double>::infinity();
    };

    void note_per_channel(const simd::SdpStep& step);
    void note_residual(const simd::SdpStep& step);
    void note_constant(const simd::SdpStep& step);

    bool possible_;
    bool per_channel_allowed_ = true;
    // The value is (input * gains_[c] + biases_[c]) * gain_ + bias_ + residual * residual_gain_, within `limits_`.
    std::span<double> gains_;
    std::span<double> biases_;
    double gain_ = 1;
    double bias_ = 0;
    const std::uint8_t* residuals_ = nullptr;
    double residual_gain_ = 0;
    Range limits_;
    Range unlimited_;   ///< Inside this, no limit from before the residual can have acted.
    double error_ = 0;  ///< It comes of all roundings but the latest.
    bool rounded_ = false;
};

}  // namespace dlavp::datapath
