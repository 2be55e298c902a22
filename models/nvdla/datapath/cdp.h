#pragma once

#include "dlavp/models/nvdla/arch/operation/cdp.h"
#include "dlavp/models/nvdla/datapath/context.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::datapath {

EngineCounts run_cdp(Context& context, const arch::Cdp& cdp);

}  // namespace dlavp::datapath
