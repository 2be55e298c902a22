#pragma once

#include "dlavp/models/nvdla/timing/engine/plan.h"

namespace dlavp::timing::older {

void adapt_bdma(const arch::Bdma& op, EnginePlan& plan);
void adapt_rubik(const arch::Rubik& op, EnginePlan& plan);

}  // namespace dlavp::timing::older
