#include "dlavp/models/nvdla/datapath/sdp/estimate.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <utility>

namespace dlavp::datapath {

EstimateBuilder::EstimateBuilder(Context& context, std::size_t channels)
    : possible_(channels != 0),
      gains_(context.estimate_terms.take(2 * channels).first(channels)),
      biases_(gains_.data() + channels, channels) {
    std::ranges::fill(gains_, 1);
    std::ranges::fill(biases_, 0);
}

void EstimateBuilder::note(const simd::SdpStep& step) {
    possible_ =
        possible_ && step.action != simd::SdpAction::look_up && step.action != simd::SdpAction::multiply_negatives;
    if (!possible_) return;
    if (step.per_channel) return note_per_channel(step);
    per_channel_allowed_ = false;
    step.per_element.bytes ? note_residual(step) : note_constant(step);
}

void EstimateBuilder::note_per_channel(const simd::SdpStep& step) {
    const bool adds = step.action == simd::SdpAction::add;
    possible_ = per_channel_allowed_ && (adds || step.action == simd::SdpAction::multiply);
    if (adds) {
        for (std::size_t c = 0; c < biases_.size(); ++c) biases_[c] += step.per_channel[c];
        return;
    }
    // The error of an earlier rounding would differ from channel to channel.
    possible_ = possible_ && !std::exchange(rounded_, true);
    for (std::size_t c = 0; c < gains_.size(); ++c) {
        gains_[c] = step.per_channel[c];
        biases_[c] *= step.per_channel[c];
    }
}

void EstimateBuilder::note_residual(const simd::SdpStep& step) {
    const simd::ElementStream& stream = step.per_element;
    possible_ = step.action == simd::SdpAction::add && stream.element_bytes == 1 && !stream.converts && !residuals_;
    residuals_ = stream.bytes;
    residual_gain_ = stream.factor;
    unlimited_ = {limits_.low + 128 * stream.factor, limits_.high - 128 * stream.factor};
    limits_ = {};
}

void EstimateBuilder::note_constant(const simd::SdpStep& step) {
    const double operand = step.constant;
    const auto moved = {&bias_, &limits_.low, &limits_.high, &unlimited_.low, &unlimited_.high};
    if (step.action == simd::SdpAction::max) {
        limits_ = {std::max(limits_.low, operand), std::max(limits_.high, operand)};
    } else if (step.action == simd::SdpAction::min) {
        limits_ = {std::min(limits_.low, operand), std::min(limits_.high, operand)};
    } else if (step.action == simd::SdpAction::add) {
        for (double* term : moved) *term += operand;
    } else {
        possible_ = operand > 0;
        for (double* term : moved) *term *= operand;
        gain_ *= operand;
        residual_gain_ *= operand;
        error_ = (error_ + (std::exchange(rounded_, true) ? 0.5 : 0)) * operand;
    }
}

simd::SdpEstimate EstimateBuilder::finish(std::vector<float>& terms) const {
    using simd::SdpEstimate;
    constexpr double beyond_int8 = 130;
    constexpr double unit = 1.0 / (1 << SdpEstimate::fraction_bits);
    if (!possible_ || unlimited_.low > -beyond_int8 || unlimited_.high < beyond_int8) return {};
    double largest_bias = 0;
    for (const double bias : biases_) largest_bias = std::max(largest_bias, std::abs(bias));
    // While the result is in range, no term is larger than this. Each of the kernel's roundings, and of those below,
    // is within 2^-24 of its term: three of the product's, two of the residual's, and three with the origin in them.
    const double residual = 128 * residual_gain_;
    const double term = beyond_int8 + residual + largest_bias * gain_ + std::abs(bias_);
    const double error = error_ + 0x1p-24 * (3 * term + 2 * residual + 3 * (term + SdpEstimate::origin + 1));
    if (error > 0x1p-8) return {};
    const std::uint32_t doubtful = std::bit_ceil(static_cast<std::uint32_t>(2 * error / unit) + 1);
    const double shift = SdpEstimate::origin + 0.5 + doubtful * unit / 2;

    const std::size_t channels = gains_.size();
    terms.resize(2 * channels);
    for (std::size_t c = 0; c < channels; ++c) {
        terms[c] = static_cast<float>(gains_[c] * gain_);
        terms[channels + c] = static_cast<float>(biases_[c] * gain_ + (bias_ + shift));
    }
    const auto limit = [&](double value) { return static_cast<float>(std::clamp<double>(value, -128, 127) + shift); };
    return {terms.data(),
            &terms[channels],
            residuals_,
            static_cast<float>(residual_gain_),
            limit(limits_.low),
            limit(limits_.high),
            (1U << SdpEstimate::fraction_bits) - doubtful};
}

}  // namespace dlavp::datapath
