#pragma once

#include <optional>
#include <string>

#include "dlavp/compiler/schedule/schedule.h"

namespace dlavp::compiler {

/// Replays a schedule's memory accesses, and gives the first fault in it. Without one,
///  - every hardware layer is legal, stays within its buffers, and finds in CBUF what it reuses;
///  - every byte that is read was written before, and no other buffer has taken its place since;
///  - two accesses to one byte, of which one is a write, are ordered by dependencies or by a barrier.
/// It trusts only the hardware layers and the addresses, and shares no code with the scheduler's analyses.
std::optional<std::string> find_fault(const schedule::Schedule& schedule);

}  // namespace dlavp::compiler
