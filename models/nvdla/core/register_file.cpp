#include "dlavp/models/nvdla/core/register_file.h"

namespace dlavp::core {
namespace {

namespace reg = arch::reg;
using arch::Unit;

bool is_table_register(arch::Register target, arch::Register in_sdp) {
    return (target.unit == Unit::sdp || target.unit == Unit::cdp) && target.offset == in_sdp.offset;
}

}  // namespace

RegisterFile::RegisterFile(const arch::Config& config) : layout_(config) {
    for (const arch::UnitInfo& info : arch::units) {
        for (std::uint16_t offset = 0; offset < unit_words * 4; offset += 4) {
            const arch::Register target{info.unit, offset};
            for (UnitWords& group : words_[index_of(info.unit)]) group[word_index(target)] = layout_.slot(target).reset;
        }
    }
}

void RegisterFile::write(arch::Register target, std::uint32_t value) {
    const Unit unit = target.unit;
    if (target == reg::glb::S_INTR_SET) return raise(value);
    if (target == reg::glb::S_INTR_STATUS) return store(target, 0, value, 0);
    store(target, producer(unit), layout_.slot(target).writable, value);
    if (has_groups(unit) && target == enable_field(unit).reg) show_status(unit);
    if (is_table_register(target, reg::sdp::S_LUT_ACCESS_CFG)) {
        ports_[unit == Unit::cdp].address = reg::sdp::LUT_ADDR.read(value);
    }
    if (is_table_register(target, reg::sdp::S_LUT_ACCESS_DATA)) access_table(unit, &value);
}

std::uint32_t RegisterFile::read(arch::Register target) {
    const std::uint32_t value = peek(target);
    if (is_table_register(target, reg::sdp::S_LUT_ACCESS_DATA)) access_table(target.unit, nullptr);
    return value;
}

std::uint32_t RegisterFile::peek(arch::Register target) const {
    const Unit unit = target.unit;
    if (!is_table_register(target, reg::sdp::S_LUT_ACCESS_DATA)) {
        return words(unit, producer(unit))[word_index(target)] & layout_.slot(target).readable;
    }
    const auto& [lut, address] = ports_[unit == Unit::cdp];
    if (get(in_unit(unit, reg::sdp::LUT_TABLE_ID)) == 0) {
        return address < arch::Lut::le_entries ? reg::sdp::LUT_DATA(lut.le_table[address]).bits : 0;
    }
    return address < arch::Lut::lo_entries ? reg::sdp::LUT_DATA(lut.lo_table[address]).bits : 0;
}

void RegisterFile::set(arch::Field field, std::uint32_t group, std::uint32_t value) {
    store(field.reg, group, field.mask(), field(value).bits);
}

void RegisterFile::retire(Unit unit) {
    set(enable_field(unit), consumer(unit), 0);
    set(consumer_field(unit), 0, consumer(unit) ^ 1);
    show_status(unit);
}

void RegisterFile::raise(std::uint32_t done_bits) {
    store(reg::glb::S_INTR_STATUS, 0, done_bits & arch::all_done_bits, UINT32_MAX);
}

void RegisterFile::store(arch::Register target, std::uint32_t group, std::uint32_t mask, std::uint32_t value) {
    auto& groups = words_[index_of(target.unit)];
    std::uint32_t& word = groups[group][word_index(target)];
    word = (word & ~mask) | (value & mask);
    if (!layout_.slot(target).ping_pong) groups[group ^ 1][word_index(target)] = word;
}

void RegisterFile::show_status(Unit unit) {
    for (std::uint32_t group = 0; group < 2; ++group) {
        const auto busy = group == consumer(unit) ? arch::GroupStatus::running : arch::GroupStatus::pending;
        const auto status = enabled(unit, group) ? busy : arch::GroupStatus::idle;
        set(status_field(unit, group), 0, static_cast<std::uint32_t>(status));
    }
}

/// SDP takes any access to its data register. CDP takes only the kind that it was told to expect, and its address
/// stops at the last entry.
void RegisterFile::access_table(Unit unit, const std::uint32_t* written) {
    const bool expects_write = get(in_unit(unit, reg::sdp::LUT_ACCESS_TYPE)) != 0;
    if (unit == Unit::cdp && expects_write != (written != nullptr)) return;
    auto& [lut, address] = ports_[unit == Unit::cdp];
    const bool le = get(in_unit(unit, reg::sdp::LUT_TABLE_ID)) == 0;
    const std::uint32_t entries = le ? arch::Lut::le_entries : arch::Lut::lo_entries;
    if (written && address < entries) (le ? lut.le_table : lut.lo_table)[address] = static_cast<std::int16_t>(*written);
    if (unit == Unit::sdp || address + 1 != entries) address = reg::sdp::LUT_ADDR.read(address + 1);
    if (unit == Unit::cdp) set(reg::cdp::LUT_ADDR, 0, address);
}

}  // namespace dlavp::core
