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

/// It takes whole blocks without a branch, so that the compiler uses vectors.
bool are_finite(std::span<const float> values) {
    constexpr std::size_t block = 64;
    const auto is_finite = [](float value) { return std::isfinite(value); };
    unsigned finite = 1;
    for (; values.size() >= block; values = values.subspan(block)) {
        for (std::size_t i = 0; i < block; ++i) finite &= static_cast<unsigned>(is_finite(values[i]));
    }
    return finite != 0 && std::ranges::all_of(values, is_finite);
}

}  // namespace

ArrayFile::ArrayFile(DataSource source) : source_(std::move(source)) {
    if (const Tensor* array = source_.array.get()) {
        bytes_ = {reinterpret_cast<const std::uint8_t*>(array->values.data()), array->values.size() * sizeof(float)};
        header_ = {.shape = array->shape, .kind = 'f', .element_bytes = sizeof(float)};
    } else {
        bytes_ = file_.emplace(source_.name).bytes();
        header_ = parse_array_header(source_.name, bytes_);
    }
    check_array_size(source_.name, header_, bytes_.size());
    check_sample_size();
}

void ArrayFile::add_sample_axis() {
    header_.shape.insert(header_.shape.begin(), 1);
    check_sample_size();
}

void ArrayFile::check_sample_size() const {
    if (element_count(sample_shape()) > largest_sample) {
        refuse(source_.name, "a sample of {} has more than {} elements", to_string(sample_shape()), largest_sample);
    }
}

Tensor ArrayFile::sample(std::size_t index) const {
    Tensor sample{.shape = sample_shape()};
    const auto size = static_cast<std::size_t>(element_count(sample.shape));
    sample.values = std::vector<float>(size);
    const auto stored = [&](std::size_t i) {
        const std::size_t position = index * size + i;
        return array_element(header_, bytes_,
                             header_.column_major ? column_major_position(header_.shape, position) : position);
    };
    const auto fits = [](auto value) { return std::abs(value) <= std::numeric_limits<float>::max(); };
    if (header_.kind == 'f' && header_.element_bytes == sizeof(float) && !header_.big_endian && !header_.column_major) {
        std::memcpy(sample.values.data(), &bytes_[header_.data_offset + index * size * sizeof(float)],
                    size * sizeof(float));
    } else {
        for (std::size_t i = 0; i < size; ++i) {
            const double value = stored(i);
            sample.values[i] = fits(value) ? static_cast<float>(value) : INFINITY;
        }
    }
    if (!are_finite(sample.values)) {
        const auto i = static_cast<std::size_t>(std::ranges::find_if_not(sample.values, fits) - sample.values.begin());
        refuse(source_.name, "element {} of sample {} is {}; remove or replace the sample", i, index, stored(i));
    }
    if (file_) file_->release();
    return sample;
}

}  // namespace dlavp::platform
