#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "dlavp/compiler/cost/cost.h"
#include "dlavp/compiler/schedule/schedule.h"

// This cuts schedules and drafts into the runs of layers that the cost model takes.
namespace dlavp::compiler::search {

using cost::Cost;
using cost::MemoryPair;
using cost::own_memory;

/// Runs every task through the timing model.
Cost cost_of(const schedule::Schedule& schedule, MemoryPair memories = typical_memories);

/// Evaluates drafts piece by piece, each behind the end of the piece before it, and remembers the costs.
class PieceEvaluator {
public:
    PieceEvaluator(const Target& target, MemoryPair memories, unsigned threads)
        : target_(target), memories_(memories), threads_(threads) {}

    /// For each draft, gives the cost of each of the first `steps` step numbers.
    std::vector<std::vector<Cost>> cost_of(std::span<const schedule::Draft> drafts, std::size_t steps);
    /// Pieces that were not remembered, and went through the timing model. A very long one counts as several.
    std::uint64_t evaluations() const { return evaluations_; }

private:
    Target target_;
    MemoryPair memories_;
    unsigned threads_;
    std::map<std::uint64_t, Cost> costs_;
    std::uint64_t evaluations_ = 0;
};

/// Cycles that no schedule can beat.
struct Bounds {
    double macs = 0;       ///< Every multiplier of every core does useful work in every cycle.
    double bandwidth = 0;  ///< Each weight and each input crosses a memory port once.
};

Bounds bounds_of(const schedule::Space& space);

}  // namespace dlavp::compiler::search
