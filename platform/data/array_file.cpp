#include "dlavp/platform/data/array_file.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <limits>

#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

constexpr std::int64_t largest_sample = std::int64_t{1} << 28;

/// Where a column-major file keeps the element that has `position` in row-major order.
std::size_t column_major_position(const Shape& shape, std::size_t position) {
    std::size_t stored = 0;
    for (auto axis = shape.rbegin(); axis != shape.rend(); ++axis) {
        const auto extent = static_cast<std::size_t>(*axis);
        stored = stored * extent + position % extent;
        position /= extent;
    }
    return stored;
}

}  // namespace

ArrayFile::ArrayFile(const std::string& path)
    : path_(path), file_(path), header_(parse_array_header(path, file_.bytes())) {
    if (element_count(sample_shape()) > largest_sample) {
        refuse(path, "a sample of {} has more than {} elements", to_string(sample_shape()), largest_sample);
    }
}

Tensor ArrayFile::sample(std::size_t index) const {
    Tensor sample{.shape = sample_shape()};
    const auto size = static_cast<std::size_t>(element_count(sample.shape));
    sample.values.resize(size);
    const auto stored = [&](std::size_t i) {
        const std::size_t position = index * size + i;
        return array_element(header_, file_.bytes(),
                             header_.column_major ? column_major_position(header_.shape, position) : position);
    };
    const auto fits = [](auto value) { return std::abs(value) <= std::numeric_limits<float>::max(); };
    if (header_.kind == 'f' && header_.element_bytes == sizeof(float) && !header_.big_endian && !header_.column_major) {
        std::memcpy(sample.values.data(), &file_.bytes()[header_.data_offset + index * size * sizeof(float)],
                    size * sizeof(float));
    } else {
        for (std::size_t i = 0; i < size; ++i) {
            const double value = stored(i);
            sample.values[i] = fits(value) ? static_cast<float>(value) : INFINITY;
        }
    }
    if (const auto bad = std::ranges::find_if_not(sample.values, fits); bad != sample.values.end()) {
        const auto i = static_cast<std::size_t>(bad - sample.values.begin());
        refuse(path_, "element {} of sample {} is {}; remove or replace the sample", i, index, stored(i));
    }
    file_.release();
    return sample;
}

}  // namespace dlavp::platform
