#pragma once

#include <array>
#include <cstdint>
#include <utility>

#include "dlavp/models/cpu_host/hart/csr.h"

namespace dlavp::cpu_host {

/// Physical memory protection, with a grain of four bytes.
class Pmp {
public:
    static constexpr unsigned entries = 16;

    /// A register holds the configurations of eight entries from `first` on.
    std::uint64_t configuration(unsigned first) const;
    void set_configuration(unsigned first, std::uint64_t value);
    std::uint64_t address(unsigned entry) const { return addresses_[entry]; }
    void set_address(unsigned entry, std::uint64_t value);

    /// The first entry that covers any of the bytes decides, and must cover them all.
    bool allows(std::uint64_t address, std::uint64_t bytes, Use use, Privilege privilege) const;

private:
    enum class Matching { off, top_of_range, four_bytes, power_of_two };

    bool is_locked(unsigned entry) const { return (configurations_[entry] & 0x80) != 0; }
    Matching matching(unsigned entry) const { return static_cast<Matching>(configurations_[entry] >> 3 & 3); }
    /// Returns an entry's first address, and the one after its last.
    std::pair<std::uint64_t, std::uint64_t> range(unsigned entry) const;

    std::array<std::uint8_t, entries> configurations_{};
    std::array<std::uint64_t, entries> addresses_{};
};

}  // namespace dlavp::cpu_host
