#include "dlavp/compiler/quantise/scales/outliers.h"

#include <fmt/core.h>

#include <cmath>

#include "dlavp/support/parallel.h"

namespace dlavp::compiler {
namespace {

// In multiples of the median sample's largest value. Real data vary more in loudness than in single values.
constexpr float spike_limit = 5;
constexpr float sample_limit = 20;

/// This is the reach of one input in one sample.
struct SampleReach {
    float largest = 0;
    float bulk = 0;  ///< This leaves out the largest hundredth of the values.
};

SampleReach reach_of(std::vector<float> values) {
    if (values.empty()) return {};
    for (float& value : values) value = std::isfinite(value) ? std::abs(value) : 0;
    const auto bulk_end = values.end() - std::min(values.size(), 2 + values.size() / 100);
    std::nth_element(values.begin(), bulk_end, values.end());
    return {*std::max_element(bulk_end, values.end()), *bulk_end};
}

void mark_outliers(const std::vector<SampleReach>& reaches, std::vector<bool>& outlying) {
    std::vector<float> sizes;
    for (const SampleReach& reach : reaches) {
        if (reach.largest > 0) sizes.push_back(reach.largest);
    }
    if (sizes.empty()) return;
    std::ranges::sort(sizes);
    const float typical = sizes[sizes.size() / 2];
    for (std::size_t i = 0; i < reaches.size(); ++i) {
        const bool spikes = reaches[i].largest > spike_limit * typical && reaches[i].bulk < 2 * typical;
        if (spikes || reaches[i].largest > sample_limit * typical) outlying[i] = true;
    }
}

}  // namespace

QuantiseOptions without_outlying_samples(const net::Network& network, const QuantiseOptions& options,
                                         std::vector<std::string>& warnings) {
    if (options.ranges == RangeMethod::min_max || options.precision != arch::Precision::int8) return options;
    std::vector<std::vector<SampleReach>> reaches(network.inputs.size(),
                                                  std::vector<SampleReach>(options.sample_count));
    parallel_for(options.sample_count, options.threads, [&](std::size_t i) {
        std::vector<Tensor> sample = options.sample(i);
        for (std::size_t input = 0; input < std::min(sample.size(), reaches.size()); ++input) {
            const net::TensorInfo& info = network.tensors[network.inputs[input].tensor];
            if (!info.grid && !info.dense) reaches[input][i] = reach_of(std::move(sample[input].values));
        }
    });
    std::vector<bool> outlying(options.sample_count);
    for (const std::vector<SampleReach>& of_input : reaches) mark_outliers(of_input, outlying);
    std::vector<std::size_t> kept;
    for (std::size_t i = 0; i < outlying.size(); ++i) {
        if (!outlying[i]) kept.push_back(i);
    }
    // What a quarter of the samples do is no glitch.
    if (kept.size() == outlying.size() || 4 * kept.size() < 3 * outlying.size()) return options;
    warnings.push_back(
        fmt::format("calibration leaves out {} of {} samples for values far beyond the others', so such "
                    "values will be clipped; to keep them, set compile.ranges to min_max",
                    outlying.size() - kept.size(), outlying.size()));
    QuantiseOptions screened = options;
    screened.sample_count = kept.size();
    screened.sample = [kept, sample = options.sample](std::size_t i) { return sample(kept[i]); };
    return screened;
}

}  // namespace dlavp::compiler
