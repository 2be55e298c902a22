#pragma once

#include <span>

#include "dlavp/models/nvdla/arch/operation/pdp.h"
#include "dlavp/models/nvdla/datapath/context.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::datapath {

/// Pools `input`, a packed cube that came from memory or from SDP, and stores the result.
EngineCounts run_pdp(Context& context, const arch::Pdp& pdp, std::span<std::uint8_t> input);

}  // namespace dlavp::datapath
