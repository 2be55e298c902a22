#include "dlavp/models/cpu_host/hart/pmp.h"

namespace dlavp::cpu_host {

std::uint64_t Pmp::configuration(unsigned first) const {
    std::uint64_t value = 0;
    for (unsigned i = 0; i < 8; ++i) value |= std::uint64_t{configurations_[first + i]} << 8 * i;
    return value;
}

void Pmp::set_configuration(unsigned first, std::uint64_t value) {
    for (unsigned entry = first; entry < first + 8; ++entry, value >>= 8) {
        // Writing without reading is reserved.
        const std::uint8_t legal = (value & 1) != 0 ? 0x9f : 0x9d;
        if (!is_locked(entry)) configurations_[entry] = value & legal;
    }
}

void Pmp::set_address(unsigned entry, std::uint64_t value) {
    constexpr std::uint64_t implemented = (std::uint64_t{1} << 54) - 1;
    const unsigned next = entry + 1;
    const bool bounds_locked_range = next < entries && is_locked(next) && matching(next) == Matching::top_of_range;
    if (!is_locked(entry) && !bounds_locked_range) addresses_[entry] = value & implemented;
}

std::pair<std::uint64_t, std::uint64_t> Pmp::range(unsigned entry) const {
    const std::uint64_t word = addresses_[entry];
    if (matching(entry) == Matching::off) return {};
    if (matching(entry) == Matching::top_of_range) return {entry == 0 ? 0 : 4 * addresses_[entry - 1], 4 * word};
    const std::uint64_t free_bits = matching(entry) == Matching::four_bytes ? 0 : word ^ (word + 1);
    return {4 * (word & ~free_bits), 4 * ((word | free_bits) + 1)};
}

bool Pmp::allows(std::uint64_t address, std::uint64_t bytes, Use use, Privilege privilege) const {
    for (unsigned entry = 0; entry < entries; ++entry) {
        const auto [begin, end] = range(entry);
        if (begin >= end || address >= end || address + bytes <= begin) continue;
        if (address < begin || address + bytes > end) return false;
        if (privilege == Privilege::machine && !is_locked(entry)) return true;
        return (configurations_[entry] >> static_cast<unsigned>(use) & 1) != 0;
    }
    return privilege == Privilege::machine;
}

}  // namespace dlavp::cpu_host
