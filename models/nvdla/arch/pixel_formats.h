#pragma once

#include "dlavp/models/nvdla/arch/operation/convolution.h"

namespace dlavp::arch {

/// A bit field of a little-endian pixel.
struct PixelComponent {
    uint8_t plane = 0;
    uint8_t first_bit = 0;
    uint8_t bits = 0;
};

struct PixelLayout {
    const char* name = "";
    Precision precision = Precision::int8;
    uint32_t channels = 1;
    uint32_t plane_bytes[2] = {};       ///< These are one pixel's. Only semi-planar formats use the second.
    PixelComponent components[4] = {};  ///< Their order is R, G, B, A or Y, U, V, A.
};

inline constexpr PixelLayout pixel_layouts[pixel_format_count] = {
    {"R8", Precision::int8, 1, {1, 0}, {{0, 0, 8}}},
    {"R10", Precision::int16, 1, {2, 0}, {{0, 0, 16}}},
    {"R12", Precision::int16, 1, {2, 0}, {{0, 0, 16}}},
    {"R16", Precision::int16, 1, {2, 0}, {{0, 0, 16}}},
    {"R16_I", Precision::int16, 1, {2, 0}, {{0, 0, 16}}},
    {"R16_F", Precision::fp16, 1, {2, 0}, {{0, 0, 16}}},
    {"A16B16G16R16", Precision::int16, 4, {8, 0}, {{0, 0, 16}, {0, 16, 16}, {0, 32, 16}, {0, 48, 16}}},
    {"X16B16G16R16", Precision::int16, 4, {8, 0}, {{0, 0, 16}, {0, 16, 16}, {0, 32, 16}, {0, 48, 16}}},
    {"A16B16G16R16_F", Precision::fp16, 4, {8, 0}, {{0, 0, 16}, {0, 16, 16}, {0, 32, 16}, {0, 48, 16}}},
    {"A16Y16U16V16", Precision::int16, 4, {8, 0}, {{0, 32, 16}, {0, 16, 16}, {0, 0, 16}, {0, 48, 16}}},
    {"V16U16Y16A16", Precision::int16, 4, {8, 0}, {{0, 16, 16}, {0, 32, 16}, {0, 48, 16}, {0, 0, 16}}},
    {"A16Y16U16V16_F", Precision::fp16, 4, {8, 0}, {{0, 32, 16}, {0, 16, 16}, {0, 0, 16}, {0, 48, 16}}},
    {"A8B8G8R8", Precision::int8, 4, {4, 0}, {{0, 0, 8}, {0, 8, 8}, {0, 16, 8}, {0, 24, 8}}},
    {"A8R8G8B8", Precision::int8, 4, {4, 0}, {{0, 16, 8}, {0, 8, 8}, {0, 0, 8}, {0, 24, 8}}},
    {"B8G8R8A8", Precision::int8, 4, {4, 0}, {{0, 8, 8}, {0, 16, 8}, {0, 24, 8}, {0, 0, 8}}},
    {"R8G8B8A8", Precision::int8, 4, {4, 0}, {{0, 24, 8}, {0, 16, 8}, {0, 8, 8}, {0, 0, 8}}},
    {"X8B8G8R8", Precision::int8, 4, {4, 0}, {{0, 0, 8}, {0, 8, 8}, {0, 16, 8}, {0, 24, 8}}},
    {"X8R8G8B8", Precision::int8, 4, {4, 0}, {{0, 16, 8}, {0, 8, 8}, {0, 0, 8}, {0, 24, 8}}},
    {"B8G8R8X8", Precision::int8, 4, {4, 0}, {{0, 8, 8}, {0, 16, 8}, {0, 24, 8}, {0, 0, 8}}},
    {"R8G8B8X8", Precision::int8, 4, {4, 0}, {{0, 24, 8}, {0, 16, 8}, {0, 8, 8}, {0, 0, 8}}},
    {"A2B10G10R10", Precision::int16, 4, {4, 0}, {{0, 0, 10}, {0, 10, 10}, {0, 20, 10}, {0, 30, 2}}},
    {"A2R10G10B10", Precision::int16, 4, {4, 0}, {{0, 20, 10}, {0, 10, 10}, {0, 0, 10}, {0, 30, 2}}},
    {"B10G10R10A2", Precision::int16, 4, {4, 0}, {{0, 2, 10}, {0, 12, 10}, {0, 22, 10}, {0, 0, 2}}},
    {"R10G10B10A2", Precision::int16, 4, {4, 0}, {{0, 22, 10}, {0, 12, 10}, {0, 2, 10}, {0, 0, 2}}},
    {"A2Y10U10V10", Precision::int16, 4, {4, 0}, {{0, 20, 10}, {0, 10, 10}, {0, 0, 10}, {0, 30, 2}}},
    {"V10U10Y10A2", Precision::int16, 4, {4, 0}, {{0, 2, 10}, {0, 12, 10}, {0, 22, 10}, {0, 0, 2}}},
    {"A8Y8U8V8", Precision::int8, 4, {4, 0}, {{0, 16, 8}, {0, 8, 8}, {0, 0, 8}, {0, 24, 8}}},
    {"V8U8Y8A8", Precision::int8, 4, {4, 0}, {{0, 8, 8}, {0, 16, 8}, {0, 24, 8}, {0, 0, 8}}},
    {"Y8_U8V8", Precision::int8, 3, {1, 2}, {{0, 0, 8}, {1, 8, 8}, {1, 0, 8}}},
    {"Y8_V8U8", Precision::int8, 3, {1, 2}, {{0, 0, 8}, {1, 0, 8}, {1, 8, 8}}},
    {"Y10_U10V10", Precision::int16, 3, {2, 4}, {{0, 0, 16}, {1, 16, 16}, {1, 0, 16}}},
    {"Y10_V10U10", Precision::int16, 3, {2, 4}, {{0, 0, 16}, {1, 0, 16}, {1, 16, 16}}},
    {"Y12_U12V12", Precision::int16, 3, {2, 4}, {{0, 0, 16}, {1, 16, 16}, {1, 0, 16}}},
    {"Y12_V12U12", Precision::int16, 3, {2, 4}, {{0, 0, 16}, {1, 0, 16}, {1, 16, 16}}},
    {"Y16_U16V16", Precision::int16, 3, {2, 4}, {{0, 0, 16}, {1, 16, 16}, {1, 0, 16}}},
    {"Y16_V16U16", Precision::int16, 3, {2, 4}, {{0, 0, 16}, {1, 0, 16}, {1, 16, 16}}},
};

constexpr const PixelLayout& pixel_layout(PixelFormat format) { return pixel_layouts[static_cast<uint32_t>(format)]; }

/// Addresses and line strides of an image are multiples of this.
inline constexpr uint32_t image_alignment = 32;

}  // namespace dlavp::arch
