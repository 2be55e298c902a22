#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>
#include <vector>

namespace dlavp::compiler {

/// How a tensor's range is chosen from the values seen in calibration.
enum class RangeMethod { least_error, percentile, min_max };

/// This is an interval of real numbers.
struct Range {
    float low = 0;
    float high = 0;

    float width() const { return high - low; }
    float reach() const { return std::max(-low, high); }
    void widen(const Range& other) {
        low = std::min(low, other.low);
        high = std::max(high, other.high);
    }
};

/// This is what a tensor's codes mean: real = (code - zero_point) * scale_of(channel).
struct Encoding {
    float scale = 1;
    std::int32_t zero_point = 0;
    /// Equalisation stores each channel this many times too large. It is empty for 1.
    std::vector<float> gains{};
    /// No reader can tell a value beyond this range from the nearer end.
    Range significant{-std::numeric_limits<float>::infinity(), std::numeric_limits<float>::infinity()};

    double scale_of(std::size_t channel) const { return gains.empty() ? scale : double{scale} / gains[channel]; }
};

}  // namespace dlavp::compiler
