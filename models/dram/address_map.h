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

    bool operator==(const Place&) const = default;
};

/// Bursts to one row.
struct Run {
    Place place{};
    std::uint32_t bursts = 1;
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
          hash_(spec.bank_hash != 0 && group_ + bank_ != 0),
          column_mask_(std::uint64_t{low(UINT64_MAX, column_)} << (group_interleave_ ? group_ : 0)),
          run_mask_(group_interleave_ && group_ != 0
                        ? 0
                        : low(UINT64_MAX, channel_ != 0 ? std::min(interleave_, column_) : column_)) {}

    std::uint64_t burst_of(std::uint64_t address) const { return address >> burst_; }

    std::uint64_t address_of(std::uint64_t burst) const { return burst << burst_; }
    std::uint32_t channel_of(std::uint64_t burst) const { return low(burst >> interleave_, channel_); }

    Place place(std::uint64_t burst) const {
        return place(channel_of(burst), burst >> (interleave_ + channel_) << interleave_ | low(burst, interleave_));
    }

    /// Gives the bursts from `first` to before `end`, as far as they follow each other in one row.
    Run run(std::uint64_t first, std::uint64_t end) const {
        return {place(first), static_cast<std::uint32_t>(std::min(end, (first | run_mask_) + 1) - first)};
    }

    /// Calls `visit(run, in_channel)` for each bank that the bursts from `first` to before `end` lie in, with the
    /// number of them in its channel. They must lie in one aligned `row_set_bytes`.
    template <typename Visit>
    void for_each_run(std::uint64_t first, std::uint64_t end, Visit visit) const {
        const unsigned spread = group_interleave_ ? group_ : 0;
        for (std::uint32_t channel = 0; channel < 1U << channel_; ++channel) {
            const std::uint64_t local = bursts_before(first, channel);
            const auto count = static_cast<std::uint32_t>(bursts_before(end, channel) - local);
            for (std::uint32_t group = 0; group < std::min(count, 1U << spread); ++group) {
                visit(Run{place(channel, local + group), ((count - group - 1) >> spread) + 1}, count);
            }
        }
    }

    /// Within so many aligned bytes, no bank changes its row.
    std::uint64_t row_set_bytes() const {
        const unsigned row = column_ + (group_interleave_ ? group_ : 0);
        return std::uint64_t{1} << (burst_ + row + (interleave_ <= row ? channel_ : 0));
    }

private:
    std::uint64_t bursts_before(std::uint64_t burst, std::uint32_t channel) const {
        const std::uint32_t current = channel_of(burst);
        const std::uint64_t rounds = (burst >> (interleave_ + channel_)) + (channel < current ? 1 : 0);
        return (rounds << interleave_) + (channel == current ? low(burst, interleave_) : 0);
    }

    /// `local` counts the channel's own bursts. Most lie in the same row as the one before.
    Place place(std::uint32_t channel, std::uint64_t local) const {
        const std::uint64_t row_and_group = local & ~column_mask_;
        if (row_and_group != latest_) {
            latest_ = row_and_group;
            latest_place_ = decode(local);
        }
        return {channel, latest_place_.rank, latest_place_.group, latest_place_.bank, latest_place_.row};
    }

    Place decode(std::uint64_t local) const {
        Place place;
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
    std::uint64_t column_mask_;
    std::uint64_t run_mask_;
    mutable std::uint64_t latest_ = 0;
    mutable Place latest_place_{};
};

}  // namespace dlavp::dram
