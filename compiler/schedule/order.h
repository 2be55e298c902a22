#pragma once

#include <vector>

#include "dlavp/compiler/schedule/jobs.h"

namespace dlavp::compiler::schedule {

/// Finds what each of a task's tiles must wait for, from the bytes that they touch. Then moves those of PDP and CDP
/// forward, next to the tiles that feed them, so that they run while the convolution goes on.
void order_tiles(const Target& target, std::vector<Tile>& tiles);

}  // namespace dlavp::compiler::schedule
