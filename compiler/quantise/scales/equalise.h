#pragma once

#include <vector>

#include "dlavp/compiler/quantise/scales/calibrate.h"
#include "dlavp/compiler/quantise/scales/sharing.h"

namespace dlavp::compiler {

/// Equalisation across layers: for each channel of each tensor, a factor of 1 or more by which its writer enlarges it
/// and its readers shrink it again, so that narrow channels get more codes. It is 1 wherever some layer could not.
std::vector<std::vector<float>> equalising_gains(const net::Network& network, const Sharing& sharing,
                                                 const std::vector<TensorStatistics>& statistics,
                                                 std::size_t sample_count);

}  // namespace dlavp::compiler
