#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "dlavp/compiler/schedule/search/pricing.h"

namespace dlavp::compiler::search {

enum class Objective { cycles, dram_bytes };

/// Cycles or bytes, with a little of the other to break ties.
double value_of(const Cost& cost, Objective objective);

/// For each schedule, its cycles on each of the platforms that it is meant for. Empty if they cannot all be run.
using Judge = std::function<std::vector<std::vector<std::uint64_t>>(std::span<const schedule::Choices>)>;

struct Options {
    Objective objective = Objective::cycles;
    /// Pieces that the genetic search may send through the timing model. With 0 only SRAM and cores are chosen.
    std::uint64_t budget = 0;
    std::uint64_t usual_budget = 0;  ///< a larger search begins with one of this size
    unsigned threads = 1;            ///< changes no result
    Judge judge{};                   ///< without one, prices decide
};

struct Result {
    schedule::Choices choices{};
    std::uint64_t evaluations = 0;
};

/// The finalists are the best schedules with less search, fewer cores and less SRAM as well, so that more of these
/// never gives a worse one.
Result find_schedule(schedule::Space& space, const Options& options);

}  // namespace dlavp::compiler::search
