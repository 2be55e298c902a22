#pragma once

#include <stdint.h>

namespace dlavp::arch {

enum class LutTableId : uint8_t { le, lo };

/// How a table continues beyond one of its ends: distance * scale, shifted right (left if negative).
struct LutSlope {
    int16_t scale = 0;
    int8_t shift = 0;  ///< It is sign-extended from 5 bits.

    constexpr bool operator==(const LutSlope&) const = default;
};

/// The inputs that one table covers. The ends are sign-extended from 32 bits (SDP) or 38 (CDP); fp32 bits in fp16.
struct LutRange {
    int64_t start = 0;
    int64_t end = 0;
    int8_t index_select = 0;  ///< Entries are 2 to this power apart.
    LutSlope underflow{};
    LutSlope overflow{};

    constexpr bool operator==(const LutRange&) const = default;
};

/// The pair of look-up tables that SDP and CDP each have: LE, linear or exponential, and LO, linear only.
struct Lut {
    static constexpr uint32_t le_entries = 65;
    static constexpr uint32_t lo_entries = 257;

    bool le_is_linear = false;   ///< LUT_LE_FUNCTION
    int8_t le_index_offset = 0;  ///< An exponential table starts at this exponent.
    LutRange le{};
    LutRange lo{};
    LutTableId underflow_priority = LutTableId::le;  ///< This wins below both tables.
    LutTableId overflow_priority = LutTableId::le;   ///< This wins above both.
    LutTableId hybrid_priority = LutTableId::le;     ///< This wins inside both, or between them.
    int16_t le_table[le_entries] = {};
    int16_t lo_table[lo_entries] = {};

    constexpr bool operator==(const Lut&) const = default;
};

}  // namespace dlavp::arch
