#pragma once

#include <cstdint>

#include "dlavp/compiler/search/pricing.h"

namespace dlavp::compiler::search {

enum class Objective { cycles, dram_bytes };

/// Cycles or bytes, with a little of the other to break ties.
double value_of(const Cost& cost, Objective objective);

struct Options {
    Objective objective = Objective::cycles;
    /// Pieces that the genetic search may send through the timing model. With 0 only the use of SRAM is chosen.
    std::uint64_t budget = 0;
    unsigned threads = 1;  ///< changes no result
};

struct Result {
    schedule::Choices choices{};
    std::uint64_t evaluations = 0;
};

/// Starts from the greedy schedule, and takes another only if it is better, and no slower unless the objective is
/// bytes. It then climbs a fixed ladder of SRAM sizes in the same way, so more SRAM never gives a higher price.
Result find_schedule(schedule::Space& space, const Options& options);

}  // namespace dlavp::compiler::search
