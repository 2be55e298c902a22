#pragma once

#include <vector>

#include "dlavp/compiler/quantise/scales/calibrate.h"

namespace dlavp::compiler {

/// Gives the part of the histograms' common range that the method keeps. It holds 0. Each histogram counts alike,
/// whatever its number and size of values, but none is clipped much for the others.
Range narrowed_range(const std::vector<const Histogram*>& histograms, RangeMethod method, bool symmetric);

/// Gives the range without the ends over which the function is as good as constant. It holds 0 if `range` does.
Range range_of_effect(const net::ScalarFunction& function, const Range& range);

}  // namespace dlavp::compiler
