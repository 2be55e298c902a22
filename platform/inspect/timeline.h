#pragma once

#include <string>

#include "dlavp/firmware/loadable/host/program.h"

namespace dlavp::platform {

/// Draws when each layer runs, by the timing model with a simple memory, and below that which layer's results lie
/// where in scratch memory. Empty if the program has no hardware layers, or any that cannot run.
std::string draw_timeline(const loadable::Program& program);

}  // namespace dlavp::platform
