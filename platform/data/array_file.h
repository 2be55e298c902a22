#pragma once

#include <string>

#include "dlavp/platform/data/array_header.h"
#include "dlavp/platform/data/mapped_file.h"

namespace dlavp::platform {

/// An .npy, .npz or IDX array whose first axis is the samples.
class ArrayFile {
public:
    explicit ArrayFile(const std::string& path);

    const ArrayHeader& header() const { return header_; }
    std::size_t count() const { return static_cast<std::size_t>(header_.shape.front()); }
    Shape sample_shape() const { return {header_.shape.begin() + 1, header_.shape.end()}; }
    /// Throws InputError if the sample holds a NaN or an infinity.
    Tensor sample(std::size_t index) const;

private:
    std::string path_;
    MappedFile file_;
    ArrayHeader header_;
};

}  // namespace dlavp::platform
