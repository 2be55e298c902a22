#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "dlavp/compiler/schedule/search/evaluate.h"

namespace dlavp::compiler::search {

/// Gives each schedule's cycles on each of the platforms that it is meant for, or nothing if they cannot all be run.
using TrialRunner = std::function<std::vector<std::vector<std::uint64_t>>(std::span<const schedule::Choices>)>;

struct Options {
    Objective objective = Objective::cycles;
    /// Pieces that the genetic search may send through the timing model. With 0 only SRAM and cores are chosen.
    std::uint64_t budget = 0;
    std::uint64_t usual_budget = 0;  ///< A larger search begins with one of this size.
    unsigned threads = 1;            ///< This changes no result.
    TrialRunner run_trials{};        ///< Without it, costs decide.
};

struct Result {
    schedule::Choices choices{};
    std::uint64_t evaluations = 0;
};

/// The candidates are the best schedules with less search, fewer cores and less SRAM as well, so that more of these
/// never gives a worse one.
Result find_schedule(schedule::Space& space, const Options& options);

}  // namespace dlavp::compiler::search
