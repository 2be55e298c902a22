#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "dlavp/models/nvdla/datapath/arithmetic/floats.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

// Elements of one or two bytes, in packed copies of memory.

namespace dlavp::datapath {

static_assert(std::endian::native == std::endian::little, "NVDLA's memory is little-endian");

/// Sign-extended; in fp16, the bits of the float.
inline std::int16_t load_element(const std::uint8_t* at, std::uint32_t bytes) {
    return static_cast<std::int16_t>(bytes == 1 ? static_cast<std::int8_t>(at[0]) : at[0] | at[1] << 8);
}

inline void store_element(std::uint8_t* at, std::uint32_t bytes, std::int64_t value) {
    at[0] = static_cast<std::uint8_t>(value);
    if (bytes == 2) at[1] = static_cast<std::uint8_t>(value >> 8);
}

/// What a read DMA does to fp16 data: counts the NaNs and infinities, and perhaps zeroes the NaNs.
inline void screen_floats(std::span<std::uint8_t> bytes, bool nan_to_zero, SpecialCounts& counts) {
    for (std::size_t i = 0; i < bytes.size(); i += 2) {
        const Fp16 value = Fp16::from_bits(load_element(&bytes[i], 2));
        counts.nan += value.is_nan();
        counts.infinity += value.is_infinite();
        if (nan_to_zero && value.is_nan()) store_element(&bytes[i], 2, 0);
    }
}

inline std::uint32_t count_nans(std::span<std::uint8_t> bytes) {
    SpecialCounts counts;
    screen_floats(bytes, false, counts);
    return counts.nan;
}

}  // namespace dlavp::datapath
