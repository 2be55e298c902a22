#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "dlavp/models/cpu_host/hart/environment.h"
#include "dlavp/models/cpu_host/hart/privileged_state.h"

namespace dlavp::cpu_host {

/// Sv39 and PMP. Instructions and data share a TLB, which has a direct-mapped part for 4 KiB pages and replaces larger
/// ones in turn. Its walker sets the accessed and dirty bits.
class Mmu {
public:
    static constexpr unsigned small_entries = 512;
    static constexpr unsigned large_entries = 32;

    /// Remembers that a use of a page was allowed. It lives no longer than the TLB's entry, and so hides no miss.
    struct Shortcut {
        std::uint64_t page = UINT64_MAX;
        std::uint64_t offset = 0;  ///< The physical address is this much above the virtual one.
    };

    struct Translation {
        std::uint64_t physical = 0;
        std::optional<Cause> fault{};
    };

    /// This is told the address of each entry that the walker reads, to charge for it.
    using StepObserver = std::function<void(std::uint64_t)>;

    Mmu(const PrivilegedState& state, Environment& environment, StepObserver walked);

    const Shortcut& shortcut(Use use, std::uint64_t address) const {
        return current_[static_cast<unsigned>(use)][address / page_bytes % small_entries];
    }
    /// The bytes must lie in one page.
    Translation translate(Use use, std::uint64_t address, unsigned bytes);
    /// Translates for a debugger, in no time and whatever the permissions.
    std::optional<std::uint64_t> look_up(std::uint64_t address) const;

    /// Call this when the privilege or mstatus may have changed.
    void follow_state();
    void flush();
    void flush(std::uint64_t address);

private:
    struct Leaf {
        std::uint64_t page = UINT64_MAX;  ///< This counts pages of its own size.
        unsigned bits = page_bits;
        std::uint64_t entry = 0;
        std::uint64_t entry_address = 0;

        bool covers(std::uint64_t address) const { return address >> bits == page; }
        std::uint64_t physical(std::uint64_t address) const;
    };
    struct Walk {
        Leaf leaf{};
        std::optional<Cause> fault{};
    };

    Walk walk(Use use, std::uint64_t address, bool timed) const;
    bool permits(const Leaf& leaf, Use use, Privilege privilege) const;
    Translation through_tables(Use use, std::uint64_t address, Privilege privilege);
    void remember(const Leaf& leaf);
    void drop_shortcuts();

    const PrivilegedState& state_;
    Environment& environment_;
    StepObserver walked_;
    std::array<Shortcut*, 3> current_{};  ///< Each use has a table.
    std::vector<Shortcut> shortcuts_;     ///< Each privilege has its own tables, so that traps need not clear them.
    std::vector<Shortcut*> filled_;
    bool read_executable_ = false;
    std::array<Leaf, small_entries> small_{};
    std::array<Leaf, large_entries> large_{};
    unsigned next_large_ = 0;
};

}  // namespace dlavp::cpu_host
