#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dlavp/compiler/schedule/plan.h"

namespace dlavp::compiler::schedule {

/// Offsets into one pool of memory, for the buffers that are in it.
struct PoolPlacement {
    std::vector<std::optional<std::uint64_t>> offsets{};
    std::uint64_t bytes = 0;
};

/// Keeps in SRAM the activations that save the most traffic for the room and time that they take. A step's output
/// takes the place of an operand that it is the last to read.
PoolPlacement place_in_sram(const Target& target, const Plan& plan, std::uint64_t capacity);

/// Places the other temporary buffers.
PoolPlacement place_in_dram(const Target& target, const Plan& plan, const PoolPlacement& sram);

}  // namespace dlavp::compiler::schedule
