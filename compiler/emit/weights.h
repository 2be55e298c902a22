#pragma once

#include "dlavp/compiler/schedule/jobs.h"

namespace dlavp::compiler {

/// Writes a block of weights as the hardware reads it, into memory that holds zeros.
void store_weights(const schedule::WeightBlock& block, std::uint8_t* stored);

}  // namespace dlavp::compiler
