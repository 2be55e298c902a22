#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "dlavp/compiler/schedule/schedule.h"

// What schedules cost, by the platform's own timing model. The host's operators are left out: no choice changes them.
namespace dlavp::compiler::search {

struct Cost {
    double cycles = 0;
    double dram_bytes = 0;
};

/// Runs every task through the timing model.
Cost price(const schedule::Schedule& schedule);

/// Prices drafts piece by piece, each behind the end of the piece before it, and remembers the prices.
class PiecePricer {
public:
    PiecePricer(const schedule::Target& target, unsigned threads) : target_(target), threads_(threads) {}

    /// For each draft, the cost of each of the first `steps` step numbers.
    std::vector<std::vector<Cost>> price(std::span<const schedule::Draft> drafts, std::size_t steps);
    /// Pieces that were not remembered, and went through the timing model.
    std::uint64_t evaluations() const { return prices_.size(); }

private:
    schedule::Target target_;
    unsigned threads_;
    std::map<std::uint64_t, Cost> prices_;
};

/// Cycles that no schedule can beat.
struct Bounds {
    double macs = 0;       ///< every multiplier of every core does useful work in every cycle
    double bandwidth = 0;  ///< each weight and each input crosses a memory port once
};

Bounds bounds_of(const schedule::Space& space);

}  // namespace dlavp::compiler::search
