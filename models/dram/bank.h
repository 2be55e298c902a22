#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "dlavp/models/dram/timeline.h"

namespace dlavp::dram {

/// A run of reads or writes in a bank.
struct Visit {
    Tick begin = 0;     ///< Of its precharge or activate; for a row hit, of the command itself.
    Tick command = 0;   ///< The last.
    Tick closable = 0;  ///< When its row may be precharged.
    std::uint32_t row = 0;
};

/// The visits that are reserved in one bank, by command. The first stands for the time before any.
class Bank {
public:
    const Visit& last() const { return visits_.back(); }

    /// Gives the latest visit up to `tick`. The later ones follow it in memory, up to `last`.
    const Visit& at(Tick tick) const { return visits_[index_at(tick)]; }

    void add(const Visit& visit, Tick command, Tick recovery) {
        // Filling it in place is much quicker than copying one that has just been written.
        Visit& kept = last().command <= command
                          ? visits_.emplace_back()
                          : *visits_.emplace(visits_.begin() + static_cast<std::ptrdiff_t>(index_at(command) + 1));
        kept.begin = visit.begin;
        kept.command = command;
        kept.closable = std::max(visit.closable, command + recovery);
        kept.row = visit.row;
    }

    /// The last visit of the past stays, because it says which row is open.
    void forget_before(Tick tick) {
        const auto past = static_cast<std::ptrdiff_t>(index_at(tick - 1));
        if (past > 1) visits_.erase(visits_.begin() + 1, visits_.begin() + past);
        hint_ = 0;
    }

private:
    /// Searches outwards from the last answer, since one chunk's accesses move forward in small steps.
    std::size_t index_at(Tick tick) const {
        if (last().command <= tick) return hint_ = visits_.size() - 1;
        std::size_t index = hint_;
        while (visits_[index].command > tick) --index;
        while (visits_[index + 1].command <= tick) ++index;
        return hint_ = index;
    }

    std::vector<Visit> visits_{{.command = INT64_MIN, .closable = long_ago, .row = UINT32_MAX}};
    mutable std::size_t hint_ = 0;
};

}  // namespace dlavp::dram
