#pragma once

#include <cstdint>
#include <span>

#include "dlavp/compiler/schedule/plan.h"

namespace dlavp::compiler::schedule {

/// This says how a chain's strips follow each other.
enum class StripOrder : std::uint8_t {
    /// Each tensor has one buffer, in which lines that the next strip also needs are copied to the top.
    rolling,
    /// Such lines are computed again. The ways below do that too.
    recomputing,
    /// Each core takes a strip through the whole chain, with no barrier between its steps.
    side_by_side,
    /// Each core has some steps of the chain, and hands a strip to the next core at each barrier.
    pipelined,
};

/// Appends a chain of steps, each the sole reader of the one before, as `strips` turns over lines of the last one's
/// output. The tensors between them shrink to a strip.
void append_in_strips(const Target& target, std::span<const Step> chain, std::uint32_t strips, StripOrder strip_order,
                      std::uint32_t cores, Plan& plan);

}  // namespace dlavp::compiler::schedule
