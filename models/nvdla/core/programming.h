#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "dlavp/models/nvdla/arch/registers.h"

namespace dlavp::core {

/// Enough for the configuration ROM, which is the longest.
inline constexpr std::uint32_t unit_words = 104;
using UnitWords = std::array<std::uint32_t, unit_words>;

constexpr std::uint32_t word_index(arch::Register reg) { return reg.offset / 4U; }

/// What one hardware layer was told: for each of its units, the single registers and those of one group.
class Programming {
public:
    void add(arch::Unit unit, std::uint32_t group, const UnitWords& words) {
        Entry& entry = units_[arch::index_of(unit)];
        entry.present = true;
        entry.group = group;
        entry.words = words;
    }

    void set(arch::Field field, std::uint32_t value) {
        std::uint32_t& word = units_[arch::index_of(field.reg.unit)].words[word_index(field.reg)];
        word = (word & ~field.mask()) | field(value).bits;
    }

    bool has(arch::Unit unit) const { return units_[arch::index_of(unit)].present; }
    std::uint32_t group(arch::Unit unit) const { return units_[arch::index_of(unit)].group; }
    const UnitWords& words(arch::Unit unit) const { return units_[arch::index_of(unit)].words; }
    std::uint32_t word(arch::Register reg) const { return units_[arch::index_of(reg.unit)].words[word_index(reg)]; }

    /// A field's natural value.
    template <typename Value = std::uint32_t>
    Value get(arch::Field field) const {
        return static_cast<Value>(field.read(word(field.reg)));
    }
    bool flag(arch::Field field) const { return get(field) != 0; }

    /// As "CDMA.D_BANK = 0x1e0000 in group 0 (DATA_BANK: 1)".
    std::string describe(arch::Field field) const;

private:
    struct Entry {
        bool present = false;
        std::uint32_t group = 0;
        UnitWords words{};
    };

    std::array<Entry, arch::unit_count> units_{};
};

/// As "CDMA.D_BANK".
std::string register_name(arch::Register reg);

}  // namespace dlavp::core
