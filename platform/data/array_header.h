#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>

#include "dlavp/support/tensor.h"

namespace dlavp::platform {

/// What the start of an .npy or IDX file says about the numbers after it.
struct ArrayHeader {
    Shape shape{};
    char kind = 'u';  ///< NumPy's letter: f, i, u or b
    unsigned element_bytes = 1;
    bool big_endian = false;
    bool column_major = false;
    bool idx = false;
    std::size_t data_offset = 0;
};

/// Throws InputError unless `file` starts as an array of numbers.
ArrayHeader parse_array_header(const std::string& path, std::span<const std::uint8_t> file);

/// Throws InputError unless the header and its data take exactly so many bytes.
void check_array_size(const std::string& path, const ArrayHeader& header, std::size_t bytes);

/// The element stored at `position`, counted in the file's own order.
double array_element(const ArrayHeader& header, std::span<const std::uint8_t> file, std::size_t position);

/// The header of a float32 .npy file.
std::string npy_header(const Shape& shape);

}  // namespace dlavp::platform
