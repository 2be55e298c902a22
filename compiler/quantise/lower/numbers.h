#pragma once

#include <cstdint>
#include <span>

#include "dlavp/models/nvdla/arch/operation/common.h"
#include "dlavp/support/files.h"

// Real numbers in the formats of the hardware's operands.
namespace dlavp::compiler {

inline constexpr float largest_half = 65504;

/// Rounds to the nearest whole number that the type holds. Not-a-number gives 0.
std::int8_t to_int8(double value);
std::int16_t to_int16(double value);
std::int32_t to_int32(double value);

/// Gives the bits of the nearest finite fp16.
std::int16_t to_half(float value);
float from_half(std::int16_t bits);
Bytes to_halves(std::span<const float> values);
/// Gives the bits of the nearest 17-bit float, for a positive number of ordinary size.
std::uint32_t to_float17(float value);

/// Gives the most bits that a factor can be shifted left by and still fit 16.
int factor_shift(double largest_factor);
/// Gives the fewest bits that an addend must be shifted right by to fit 16.
int addend_shift(double largest_addend);

/// Gives a converter that computes (value + addend) * ratio + zero_point.
arch::Converter output_converter(double ratio, std::int32_t zero_point, double addend = 0);

}  // namespace dlavp::compiler
