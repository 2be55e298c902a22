#pragma once

#include "dlavp/models/nvdla/arch/operation/common.h"
#include "dlavp/models/nvdla/arch/operation/lut.h"

namespace dlavp::arch {

/// Local response normalisation: each element times a table of the sum of its neighbouring channels' squares.
struct Cdp {
    Precision precision = Precision::int8;
    Cube input{};
    Cube output{};
    bool nan_to_zero = false;

    Converter input_converter{};  ///< its offset is the register's 16 bits, of which int8 uses the low 8
    uint32_t window = 3;          ///< channels: 3, 5, 7 or 9
    bool sum_squares = true;      ///< else the element itself indexes the table
    bool multiply = true;         ///< else the table's value is the result
    Lut lut{};
    Converter output_converter{};

    constexpr bool operator==(const Cdp&) const = default;
};

}  // namespace dlavp::arch
