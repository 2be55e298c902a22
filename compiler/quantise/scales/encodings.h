#pragma once

#include <vector>

#include "dlavp/compiler/quantise/scales/calibrate.h"

namespace dlavp::compiler {

/// Gives the int8 encoding of each tensor of a network without scale conflicts.
std::vector<Encoding> choose_encodings(const net::Network& network, const QuantiseOptions& options,
                                       const std::vector<TensorStatistics>& statistics);

}  // namespace dlavp::compiler
