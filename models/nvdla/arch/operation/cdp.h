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

    Converter input_converter{};  ///< Its offset has 16 bits, of which int8 uses the low 8.
    uint32_t window = 3;          ///< It spans 3, 5, 7 or 9 channels.
    bool sum_squares = true;      ///< Otherwise the element itself indexes the table.
    bool multiply = true;         ///< Otherwise the table's value is the result.
    Lut lut{};
    Converter output_converter{};

    constexpr bool operator==(const Cdp&) const = default;
};

}  // namespace dlavp::arch
