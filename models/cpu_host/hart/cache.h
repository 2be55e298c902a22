#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>

namespace dlavp::cpu_host {

/// The tags of a write-back cache that replaces the least recently used line. It holds no data, so it is coherent.
class Cache {
public:
    static constexpr std::uint64_t line_bytes = 64;
    static constexpr std::uint64_t ways = 4;
    static constexpr std::uint64_t sets = 128;

    struct Miss {
        std::uint64_t line = 0;
        std::optional<std::uint64_t> dirty_victim{};
    };

    /// The common case: true if `touch` would change nothing.
    bool is_latest(std::uint64_t address, bool write) const {
        const std::uint64_t tag = tags_[address / line_bytes % sets][0];
        return (write ? tag : tag | dirty) == (line_of(address) | valid | dirty);
    }

    std::optional<Miss> touch(std::uint64_t address, bool write) {
        auto& set = tags_[address / line_bytes % sets];
        const std::uint64_t wanted = line_of(address) | valid;
        std::uint64_t way = 0;
        while (way + 1 < ways && (set[way] & ~dirty) != wanted) ++way;
        const std::uint64_t old = set[way];
        const bool hit = (old & ~dirty) == wanted;
        for (; way > 0; --way) set[way] = set[way - 1];
        set[0] = (hit ? old : wanted) | (write ? dirty : 0);
        if (hit) return std::nullopt;
        return Miss{line_of(address), (old & dirty) != 0 ? std::optional(line_of(old)) : std::nullopt};
    }

    static constexpr std::uint64_t line_of(std::uint64_t address) { return address & ~(line_bytes - 1); }

private:
    static constexpr std::uint64_t valid = 1;
    static constexpr std::uint64_t dirty = 2;

    std::array<std::array<std::uint64_t, ways>, sets> tags_{};  ///< The latest way comes first.
};

}  // namespace dlavp::cpu_host
