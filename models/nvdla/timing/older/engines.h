#pragma once

#include "dlavp/models/nvdla/timing/engine/plan.h"

namespace dlavp::timing::older {

/// Gives a plan the older design's FIFOs, beats and write path.
void adapt_plan(const arch::Job& job, EnginePlan& plan);

}  // namespace dlavp::timing::older
