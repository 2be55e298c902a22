#pragma once

#include <cstdint>
#include <map>
#include <numeric>
#include <span>
#include <vector>

#include "dlavp/compiler/schedule/schedule.h"

// What schedules cost, by the platform's own timing model. The host's operators are left out: no choice changes them.
namespace dlavp::compiler::search {

struct Cost {
    std::array<double, schedule::priced_memories.size()> cycles{};  ///< with each memory
    double dram_bytes = 0;
    double broken_lines = 0;
    double layers = 0;

    double mean_cycles() const { return std::accumulate(cycles.begin(), cycles.end(), 0.0) / cycles.size(); }
};

using MemoryPair = std::array<schedule::Memory, 2>;
inline constexpr MemoryPair own_memory{schedule::Memory::own, schedule::Memory::own};

/// Runs every task through the timing model.
Cost price(const schedule::Schedule& schedule, MemoryPair memories = schedule::priced_memories);

/// Prices drafts piece by piece, each behind the end of the piece before it, and remembers the prices.
class PiecePricer {
public:
    PiecePricer(const schedule::Target& target, MemoryPair memories, unsigned threads)
        : target_(target), memories_(memories), threads_(threads) {}

    /// For each draft, the cost of each of the first `steps` step numbers.
    std::vector<std::vector<Cost>> price(std::span<const schedule::Draft> drafts, std::size_t steps);
    /// Pieces that were not remembered, and went through the timing model. A very long one counts as several.
    std::uint64_t evaluations() const { return evaluations_; }

private:
    schedule::Target target_;
    MemoryPair memories_;
    unsigned threads_;
    std::map<std::uint64_t, Cost> prices_;
    std::uint64_t evaluations_ = 0;
};

/// Cycles that no schedule can beat.
struct Bounds {
    double macs = 0;       ///< every multiplier of every core does useful work in every cycle
    double bandwidth = 0;  ///< each weight and each input crosses a memory port once
};

Bounds bounds_of(const schedule::Space& space);

}  // namespace dlavp::compiler::search
