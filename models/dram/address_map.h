#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>

#include "dlavp/models/dram/dram_spec.h"

namespace dlavp::dram {

/// Where a burst lies. The column does not matter for timing.
struct Place {
    std::uint32_t channel = 0;
    std::uint32_t rank = 0;
    std::uint32_t group = 0;  ///< Counted through the channel's ranks.
    std::uint32_t bank = 0;   ///< Likewise.
    std::uint32_t row = 0;
};

/// From the lowest bits up: channel, bank group if interleaved, column, bank group if not, bank, rank, row.
class AddressMap {
public:
    explicit AddressMap(const DramSpec& spec)
        : burst_(bits(spec.burst_bytes())),
          interleave_(bits(std::max(spec.interleave_bytes, spec.burst_bytes())) - burst_),
          channel_(bits(spec.channels)),
          column_(bits(spec.row_bytes) - burst_),
          group_(bits(spec.bank_groups)),
          bank_(bits(spec.banks)),
          rank_(bits(spec.ranks)),
          group_interleave_(spec.group_interleave != 0),
          hash_(spec.bank_hash != 0 && group_ + bank_ != 0) {}

    std::uint64_t burst_of(std::uint64_t address) const { return address >> burst_; }

    Place place(std::uint64_t burst) const {
        Place place{.channel = low(burst >> interleave_, channel_)};
        const std::uint64_t local = burst >> (interleave_ + channel_) << interleave_ | low(burst, interleave_);
        const std::uint64_t above = local >> (column_ + group_);
        place.rank = low(above >> bank_, rank_);
        place.row = static_cast<std::uint32_t>(above >> (bank_ + rank_));
        std::uint32_t hash = 0;
        if (hash_) {
            for (std::uint32_t rest = place.row; rest != 0; rest >>= group_ + bank_) hash ^= rest;
        }
        place.group =
            place.rank << group_ | low((group_interleave_ ? local : local >> column_) ^ hash >> bank_, group_);
        place.bank = place.group << bank_ | low(above ^ hash, bank_);
        return place;
    }

private:
    static unsigned bits(std::uint32_t power_of_two) { return static_cast<unsigned>(std::countr_zero(power_of_two)); }
    static std::uint32_t low(std::uint64_t value, unsigned count) {
        return static_cast<std::uint32_t>(value) & ((1U << count) - 1);
    }

    // Each field's width in bits.
    unsigned burst_;
    unsigned interleave_;
    unsigned channel_;
    unsigned column_;
    unsigned group_;
    unsigned bank_;
    unsigned rank_;
    bool group_interleave_;
    bool hash_;
};

}  // namespace dlavp::dram
