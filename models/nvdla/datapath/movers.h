#pragma once

#include "dlavp/models/nvdla/arch/operation/movers.h"
#include "dlavp/models/nvdla/datapath/context.h"

namespace dlavp::datapath {

void run_bdma(Context& context, const arch::Bdma& bdma);
void run_rubik(Context& context, const arch::Rubik& rubik);

}  // namespace dlavp::datapath
