#pragma once

#include "dlavp/models/nvdla/arch/config.h"

// The registers and their fields as constants, such as reg::pdp::D_POOLING_KERNEL_CFG and reg::pdp::KERNEL_WIDTH.
//
//     const RegisterValue value = reg::pdp::KERNEL_WIDTH(3) | reg::pdp::KERNEL_HEIGHT(3);  // the bits hold 2 and 2
//     write(register_address(config, value.reg), value.bits);

namespace dlavp::arch {

enum class Unit : uint8_t {
#define DLAVP_UNIT(name, manual_name, base, older_base) name,
#include "dlavp/models/nvdla/arch/registers/units.def"
#undef DLAVP_UNIT
};

struct UnitInfo {
    Unit unit = Unit::glb;
    const char* name = "";
    uint32_t base = 0;
    uint32_t older_base = 0;
};

inline constexpr UnitInfo units[] = {
#define DLAVP_UNIT(name, manual_name, base, older_base) {Unit::name, #manual_name, base, older_base},
#include "dlavp/models/nvdla/arch/registers/units.def"
#undef DLAVP_UNIT
};
inline constexpr uint32_t unit_count = sizeof(units) / sizeof(units[0]);
inline constexpr uint32_t unit_bytes = 0x1000;

constexpr uint32_t index_of(Unit unit) { return static_cast<uint32_t>(unit); }
constexpr const char* unit_name(Unit unit) { return units[index_of(unit)].name; }

constexpr bool has_unit(const Config& config, Unit unit) {
    if (unit == Unit::cfgrom) return !config.older_design;
    if (unit == Unit::cvif) return config.sram_port;
    if (unit == Unit::bdma) return config.bdma;
    return unit != Unit::rubik || config.rubik;
}

constexpr uint32_t unit_base(const Config& config, Unit unit) {
    return config.older_design ? units[index_of(unit)].older_base : units[index_of(unit)].base;
}

struct Register {
    Unit unit = Unit::glb;
    uint16_t offset = 0;

    constexpr bool operator==(const Register&) const = default;
};

/// In bytes from the start of the core.
constexpr uint32_t register_address(const Config& config, Register reg) {
    return unit_base(config, reg.unit) + reg.offset;
}

struct RegisterValue {
    Register reg{};
    uint32_t bits = 0;

    /// Joins fields of one register.
    constexpr RegisterValue operator|(const RegisterValue& other) const { return {reg, bits | other.bits}; }
};

enum class Encoding : uint8_t {
    plain,
    minus_one,   ///< A count of n is stored as n - 1.
    signed_int,  ///< The bits are in two's complement.
    address,     ///< An address or a stride counts bytes.
    read_only,
};

struct Field {
    Register reg{};
    uint8_t low = 0;
    uint8_t width = 0;
    Encoding encoding = Encoding::plain;

    constexpr bool operator==(const Field&) const = default;
    constexpr uint32_t mask() const { return UINT32_MAX >> (32 - width) << low; }
    /// The largest value that an unsigned field can stand for.
    constexpr uint32_t most() const { return read(mask()); }

    /// Takes the natural value: a number, a flag or an enumerator.
    template <typename Value>
    constexpr RegisterValue operator()(Value value) const {
        return {reg, ((static_cast<uint32_t>(value) - (encoding == Encoding::minus_one)) << low) & mask()};
    }

    /// The natural value, sign-extended if the field is signed.
    constexpr uint32_t read(uint32_t word) const {
        const uint32_t bits = (word & mask()) >> low;
        const uint32_t sign = encoding == Encoding::signed_int ? 1U << (width - 1) : 0;
        return (bits ^ sign) - sign + (encoding == Encoding::minus_one);
    }
};

namespace reg {
#define DLAVP_REGISTER(unit, name, offset, copies)      \
    namespace unit {                                    \
    inline constexpr Register name{Unit::unit, offset}; \
    }
#define DLAVP_FIELD(unit, owner, name, high, low, encoding, reset)                   \
    namespace unit {                                                                 \
    inline constexpr Field name{owner, low, (high) - (low) + 1, Encoding::encoding}; \
    }
#include "dlavp/models/nvdla/arch/registers.def"
}  // namespace reg

/// For code that serves any unit with two register groups.
constexpr Field in_unit(Unit unit, Field field) {
    field.reg.unit = unit;
    return field;
}
constexpr Field producer_field(Unit unit) { return in_unit(unit, reg::csc::PRODUCER); }
constexpr Field consumer_field(Unit unit) { return in_unit(unit, reg::csc::CONSUMER); }
constexpr Field status_field(Unit unit, uint32_t group) {
    return in_unit(unit, group == 0 ? reg::csc::STATUS_0 : reg::csc::STATUS_1);
}
constexpr Field enable_field(Unit unit) {
    if (unit == Unit::cdma) return reg::cdma::OP_EN;
    if (unit == Unit::sdp) return reg::sdp::OP_EN;
    return unit == Unit::cdp ? reg::cdp::OP_EN : in_unit(unit, reg::csc::OP_EN);
}
constexpr bool has_groups(Unit unit) { return (unit >= Unit::cdma && unit <= Unit::cdp) || unit == Unit::rubik; }

/// The values of STATUS_0 and STATUS_1.
enum class GroupStatus : uint8_t { idle, running, pending };

/// The sources of interrupts. Each has a bit for either group in GLB's mask, set and status registers.
enum class Done : uint8_t { sdp = 0, cdp = 2, pdp = 4, bdma = 6, rubik = 8, cdma_dat = 16, cdma_wt = 18, cacc = 20 };

struct DoneInfo {
    Done source = Done::sdp;
    const char* name = "";
};

inline constexpr DoneInfo done_sources[] = {
    {Done::sdp, "SDP"},     {Done::cdp, "CDP"},           {Done::pdp, "PDP"},         {Done::bdma, "BDMA"},
    {Done::rubik, "RUBIK"}, {Done::cdma_dat, "CDMA_DAT"}, {Done::cdma_wt, "CDMA_WT"}, {Done::cacc, "CACC"}};

constexpr uint32_t done_bit(Done source, uint32_t group) { return 1U << (static_cast<uint32_t>(source) + group); }
inline constexpr uint32_t all_done_bits = 0x3f03ff;

/// Cycles of the NVDLA clock that the register bus takes for an access.
inline constexpr uint32_t register_write_cycles = 4;
inline constexpr uint32_t register_read_cycles = 18;

}  // namespace dlavp::arch
