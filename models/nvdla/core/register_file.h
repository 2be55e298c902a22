#pragma once

#include <array>
#include <cstdint>

#include "dlavp/models/nvdla/arch/operation/lut.h"
#include "dlavp/models/nvdla/core/register_layout.h"

namespace dlavp::core {

/// The state that software sees: both groups of every unit, the pointers between them, the done bits and the tables.
/// It starts nothing by itself.
class RegisterFile {
public:
    explicit RegisterFile(const arch::Config& config);

    const RegisterLayout& layout() const { return layout_; }

    // Accesses from the bus reach the group that the unit's PRODUCER points to.
    void write(arch::Register reg, std::uint32_t value);
    std::uint32_t read(arch::Register reg);
    /// A read that does not step a table's address.
    std::uint32_t peek(arch::Register reg) const;

    // Accesses from inside name their group. A single register is the same in both.
    const UnitWords& words(arch::Unit unit, std::uint32_t group) const { return words_[index_of(unit)][group]; }
    std::uint32_t get(arch::Field field, std::uint32_t group = 0) const {
        return field.read(words(field.reg.unit, group)[word_index(field.reg)]);
    }
    void set(arch::Field field, std::uint32_t group, std::uint32_t value);

    std::uint32_t producer(arch::Unit unit) const { return has_groups(unit) ? get(producer_field(unit)) : 0; }
    std::uint32_t consumer(arch::Unit unit) const { return get(consumer_field(unit)); }
    bool enabled(arch::Unit unit, std::uint32_t group) const { return get(enable_field(unit), group) != 0; }
    /// Frees the group that the unit has been working on, and turns it to the other.
    void retire(arch::Unit unit);

    void raise(std::uint32_t done_bits);
    bool interrupting() const { return (get(arch::reg::glb::DONE_STATUS) & ~get(arch::reg::glb::DONE_MASK)) != 0; }

    /// The entries of SDP's or CDP's tables. The rest of it is left at its defaults.
    const arch::Lut& tables(arch::Unit unit) const { return ports_[unit == arch::Unit::cdp].lut; }

private:
    /// Software reaches a table through an address that steps with every access.
    struct TablePort {
        arch::Lut lut{};
        std::uint32_t address = 0;
    };

    void store(arch::Register reg, std::uint32_t group, std::uint32_t mask, std::uint32_t value);
    void show_status(arch::Unit unit);
    void access_table(arch::Unit unit, const std::uint32_t* written);

    RegisterLayout layout_;
    std::array<std::array<UnitWords, 2>, arch::unit_count> words_{};
    std::array<TablePort, 2> ports_{};
};

}  // namespace dlavp::core
