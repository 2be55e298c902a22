#pragma once

#include <optional>
#include <span>

#include "dlavp/platform/data/array_header.h"
#include "dlavp/platform/data/data_source.h"
#include "dlavp/platform/data/mapped_file.h"

namespace dlavp::platform {

/// An array whose first axis is the samples, in an .npy, .npz or IDX file or in memory.
class ArrayFile {
public:
    explicit ArrayFile(DataSource source);
    explicit ArrayFile(const std::string& path) : ArrayFile(DataSource(path)) {}

    const ArrayHeader& header() const { return header_; }
    std::size_t count() const { return static_cast<std::size_t>(header_.shape.front()); }
    Shape sample_shape() const { return {header_.shape.begin() + 1, header_.shape.end()}; }
    /// Makes the whole array the only sample.
    void add_sample_axis();
    /// Throws InputError if the sample holds a NaN or an infinity.
    Tensor sample(std::size_t index) const;

private:
    void check_sample_size() const;

    DataSource source_;
    std::optional<MappedFile> file_;
    std::span<const std::uint8_t> bytes_;
    ArrayHeader header_;
};

}  // namespace dlavp::platform
