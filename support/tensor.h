#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dlavp {

using Shape = std::vector<std::int64_t>;

/// Dense float data in row-major order.
struct Tensor {
    Shape shape{};
    std::vector<float> values{};
};

inline std::int64_t element_count(const Shape& shape) {
    std::int64_t count = 1;
    for (const std::int64_t extent : shape) count *= extent;
    return count;
}

/// As "1x3x224x224". A negative extent stands for one that is not fixed yet, and prints as "?".
inline std::string to_string(const Shape& shape) {
    std::string text;
    for (const std::int64_t extent : shape) {
        if (!text.empty()) text += 'x';
        text += extent < 0 ? "?" : std::to_string(extent);
    }
    return text.empty() ? "scalar" : text;
}

}  // namespace dlavp
