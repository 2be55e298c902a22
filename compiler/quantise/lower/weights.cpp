#include "dlavp/compiler/quantise/lower/weights.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <span>
#include <utility>

#include "dlavp/compiler/quantise/lower/numbers.h"
#include "dlavp/models/nvdla/arch/extensions/packing_facts.h"

namespace dlavp::compiler {
namespace {

/// This makes no library call, and computes nothing after it has compared, so that loops over it are vectorised.
float nearest_code(float value) {
    constexpr float aligner = 0x1.8p23F;
    return std::min(std::max(float{INT8_MIN}, value + aligner - aligner), float{INT8_MAX});
}

/// Folds values in several lanes, because one chain of floating-point operations cannot be vectorised.
template <typename Number, typename Combine>
Number folded(std::span<const float> values, Combine combine) {
    std::array<Number, 16> lanes{};
    for (; values.size() >= lanes.size(); values = values.subspan(lanes.size())) {
        for (std::size_t i = 0; i < lanes.size(); ++i) lanes[i] = combine(lanes[i], Number{values[i]});
    }
    const Number rest = std::accumulate(values.begin(), values.end(), Number{}, combine);
    return std::accumulate(lanes.begin(), lanes.end(), rest, combine);
}

/// Few weights often lie closer to a slightly coarser grid, and those of an interpolation lie on one exactly.
double best_step(std::span<const float> weights) {
    constexpr std::size_t few_weights = 64;
    constexpr int fewest_levels = 96;
    const auto largest =
        folded<float>(weights, [](float most, float weight) { return std::max(most, std::abs(weight)); });
    if (largest == 0 || weights.size() > few_weights) return double{largest} / INT8_MAX;
    double best = 0;
    double least = std::numeric_limits<double>::infinity();
    for (int levels = INT8_MAX; levels >= fewest_levels; --levels) {
        const double step = double{largest} / levels;
        double error = 0;
        for (const float weight : weights) {
            const double miss = weight - step * nearest_code(weight / step);
            error += miss * miss;
        }
        if (!(error < least)) continue;
        least = error;
        best = step;
    }
    return best;
}

struct KernelPlan {
    double step = 0;
    double addend = 0;          ///< This is nearly the final one.
    double input_variance = 0;  ///< It is in codes, and summed over the kernel's inputs.

    /// The addend is added to the accumulator, as 16 bits shifted left. Rounding the weights may still move it.
    double step_for(int shift) const { return std::max(step, std::abs(addend) / std::ldexp(0.95 * INT16_MAX, shift)); }
};

/// A long shift rounds all addends coarsely; a short one forces coarse weights on the kernels that are nearly dead.
int best_addend_shift(const std::vector<KernelPlan>& plans, bool refined) {
    // An addend's error is the same at every position, so no average removes it.
    constexpr double addend_weight = 4;
    int best = 0;
    double least = std::numeric_limits<double>::infinity();
    for (int shift = 0; shift <= 16; ++shift) {
        double error = 0;
        for (const KernelPlan& plan : plans) {
            const double step = plan.step_for(shift);
            const double unit = std::ldexp(step, refined ? shift - 15 : shift);
            const double felt_step = std::min(step, 2.0 * INT8_MAX * plan.step);
            error += addend_weight * unit * unit + felt_step * felt_step * plan.input_variance;
        }
        if (!(error < least)) continue;
        least = error;
        best = shift;
    }
    return best;
}

/// Rounding alone gives an input this variance, in codes.
constexpr float rounding_variance = 1.0F / 12;

class WeightRounder {
public:
    WeightRounder(const LayerContext& context, const net::Convolution& convolution, std::vector<ChannelLine>& lines)
        : convolution_(convolution),
          weights_(array_weights(convolution, arch::Precision::int8)),
          input_(context.input()),
          lines_(lines),
          taps_(static_cast<std::size_t>(weights_->shape[2] * weights_->shape[3])),
          kernel_(weights_->values.size() / lines.size()),
          codes_(kernel_.size()),
          totals_(kernel_.size() / taps_),
          unbalanced_(totals_.size()),
          variances_(convolution.groups) {
        const std::vector<ChannelStatistics>& channels = context.statistics[context.layer.inputs[0]].channels;
        for (std::size_t c = 0; c < channels.size(); ++c) {
            const double scale = input_.scale_of(c);
            scales_.insert(scales_.end(), taps_, static_cast<float>(scale / input_.scale));
            means_.push_back(convolution.weight_scales.empty() ? channels[c].mean / scale : 0);
            channel_variances_.push_back(static_cast<float>(channels[c].variance() / (scale * scale)) +
                                         rounding_variance);
            variances_[c * taps_ / kernel_.size()] += taps_ * channels[c].variance() / (scale * scale);
        }
    }

    Bytes round_all(bool refined_addends) {
        std::vector<KernelPlan> plans;
        for (std::size_t k = 0; k < lines_.size(); ++k) plans.push_back(plan(k));
        const int shift = best_addend_shift(plans, refined_addends);
        double largest = 0;
        for (const KernelPlan& plan : plans) largest = std::max(largest, plan.step_for(shift));
        const double unit = std::ldexp(1.0, -factor_shift(largest));
        Bytes bytes(weights_->values.size());
        for (std::size_t k = 0; k < lines_.size(); ++k) {
            // Rounding a small multiplier down would clip the largest weight.
            const double multiplier = plans[k].step_for(shift) / unit;
            const double whole = multiplier < 256 ? std::ceil(multiplier) : std::round(multiplier);
            round_kernel(k, std::clamp<double>(whole, 1, INT16_MAX) * unit, &bytes[k * kernel_.size()]);
        }
        return bytes;
    }

private:
    std::size_t group_of(std::size_t k) const { return k / (lines_.size() / convolution_.groups); }

    /// Sets `kernel_` to the weights that take input codes to the line's result.
    void load(std::size_t k) {
        const float* weights = &weights_->values[k * kernel_.size()];
        const float* scales = &scales_[group_of(k) * kernel_.size()];
        const auto factor = static_cast<float>(lines_[k].factor * input_.scale);
        for (std::size_t i = 0; i < kernel_.size(); ++i) kernel_[i] = weights[i] * scales[i] * factor;
    }

    /// Gives what a kernel makes of an input that is 1 everywhere.
    double level_gain(const std::vector<float>& kernel) const {
        if (!convolution_.mode) return folded<double>(kernel, std::plus());
        double sum = 0;
        for (std::size_t i = convolution_.mode->level_tap; i < kernel.size(); i += taps_) sum += kernel[i];
        return sum;
    }

    KernelPlan plan(std::size_t k) {
        load(k);
        const double first_scale = input_.scale_of(group_of(k) * kernel_.size() / taps_);
        const std::vector<float>& kept = convolution_.weight_scales;
        const double addend = lines_[k].addend - input_.zero_point * level_gain(kernel_);
        if (kept.empty()) return {best_step(kernel_), addend, variances_[group_of(k)]};
        // Weights that came quantised are not left to the calibration data.
        constexpr double typical_variance = 16 * 16;
        const auto inputs = std::count_if(kernel_.begin(), kernel_.end(), [](float weight) { return weight != 0; });
        return {std::abs(kept[k] * lines_[k].factor * first_scale), addend,
                typical_variance * static_cast<double>(inputs)};
    }

    /// Moves the tap that was rounded furthest the way of the channel's total, and says whether one could move.
    bool move_a_tap(std::size_t channel) {
        const float* exact = &kernel_[channel * taps_];
        float* codes = &codes_[channel * taps_];
        const float way = std::copysign(1.0F, totals_[channel]);
        float furthest = way * (codes[0] - exact[0]);
        std::size_t worst = 0;
        for (std::size_t tap = 1; tap < taps_; ++tap) {
            const float error = way * (codes[tap] - exact[tap]);
            worst += static_cast<std::size_t>(error > furthest) * (tap - worst);
            furthest = std::max(furthest, error);
        }
        const float moved = codes[worst] - way;
        if (furthest < 0.25F || moved != nearest_code(moved)) return false;
        codes[worst] = moved;
        totals_[channel] -= way;
        return true;
    }

    /// Neighbouring inputs are alike, so the errors of one channel's taps should cancel, to within half a step. Sets
    /// `totals_` to what is left of them. Which channels need work is random, so they are listed without a branch.
    void balance_taps() {
        const auto* mode = convolution_.mode;
        const std::size_t first = mode ? mode->level_tap : 0;
        std::size_t count = 0;
        for (std::size_t c = 0; c < totals_.size(); ++c) {
            float total = 0;
            for (std::size_t i = c * taps_ + first; i < c * taps_ + (mode ? first + 1 : taps_); ++i)
                total += codes_[i] - kernel_[i];
            totals_[c] = total;
            unbalanced_[count] = c;
            count += static_cast<std::size_t>(std::abs(total) > 0.5F);
        }
        while (count > 0 && !mode && !convolution_.format) {
            for (const std::size_t c : std::span(unbalanced_).first(std::exchange(count, 0))) {
                const bool moved = move_a_tap(c);
                unbalanced_[count] = c;
                count += static_cast<std::size_t>(moved && std::abs(totals_[c]) > 0.5F);
            }
        }
    }

    /// Sets the codes to those that the layer's format can hold, run by run. Neighbouring inputs are alike, so the
    /// taps to the right and below make up for part of a tap's error.
    void round_to_format() {
        constexpr float passed_on = 0.7F;  // This is about how well neighbours correlate in photographs' features.
        const std::size_t channels = channel_variances_.size();
        const std::size_t width = convolution_.kernel.x;
        std::array<float, arch::packed_run_channels> run{};
        std::vector<float> wanted = kernel_;
        for (std::size_t tap = 0; tap < taps_; ++tap) {
            const bool has_right = (tap + 1) % width != 0;
            const bool has_below = tap + width < taps_;
            for (std::size_t first = 0; first < channels; first += run.size()) {
                const std::size_t count = std::min(run.size(), channels - first);
                for (std::size_t i = 0; i < count; ++i) run[i] = wanted[(first + i) * taps_ + tap];
                convolution_.format->round({run.data(), count}, {&channel_variances_[first], count});
                for (std::size_t i = 0; i < count; ++i) {
                    const std::size_t at = (first + i) * taps_ + tap;
                    const float owed = passed_on * (wanted[at] - (codes_[at] = run[i]));
                    if (has_right) wanted[at + 1] += owed;
                    if (has_below) wanted[at + width] += owed;
                    if (has_right && has_below) wanted[at + width + 1] -= passed_on * owed;
                }
            }
        }
    }

    void round_kernel(std::size_t k, double step, std::uint8_t* bytes) {
        load(k);
        const auto density = static_cast<float>(1 / step);
        for (std::size_t i = 0; i < kernel_.size(); ++i) {
            kernel_[i] *= density;
            codes_[i] = nearest_code(kernel_[i]);
        }
        if (convolution_.format) round_to_format();
        balance_taps();
        const double mean_error =
            std::inner_product(totals_.begin(), totals_.end(), &means_[group_of(k) * totals_.size()], 0.0);
        std::ranges::transform(codes_, bytes,
                               [](float code) { return static_cast<std::uint8_t>(static_cast<std::int32_t>(code)); });
        lines_[k] = {step, lines_[k].addend - step * (input_.zero_point * level_gain(codes_) + mean_error)};
    }

    const net::Convolution& convolution_;
    std::shared_ptr<const Tensor> weights_;
    const Encoding& input_;
    std::vector<ChannelLine>& lines_;
    std::size_t taps_ = 1;
    std::vector<float> kernel_;
    std::vector<float> codes_;
    std::vector<float> totals_;  ///< Each channel of the kernel has one.
    std::vector<std::size_t> unbalanced_;
    std::vector<float> channel_variances_;
    std::vector<double> variances_;  ///< There is one for each group.
    std::vector<float> scales_;      ///< Each input channel and tap has one, relative to the input's.
    std::vector<double> means_;      ///< Each input channel has one, in codes above the zero point.
};

}  // namespace

Bytes quantise_weights(const LayerContext& context, const net::Convolution& convolution, bool refined_addends,
                       std::vector<ChannelLine>& lines) {
    return WeightRounder(context, convolution, lines).round_all(refined_addends);
}

}  // namespace dlavp::compiler
