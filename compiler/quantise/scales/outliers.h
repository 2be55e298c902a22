#pragma once

#include <string>
#include <vector>

#include "dlavp/compiler/quantise/quantise.h"

namespace dlavp::compiler {

/// Gives the options without the samples that reach far beyond the typical one: one glitch would otherwise widen every
/// range after it. Adds a warning if there are any. `RangeMethod::min_max` and fp16 keep all.
QuantiseOptions without_outlying_samples(const net::Network& network, const QuantiseOptions& options,
                                         std::vector<std::string>& warnings);

}  // namespace dlavp::compiler
