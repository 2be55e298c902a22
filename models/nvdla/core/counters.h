#pragma once

#include "dlavp/models/nvdla/core/executor.h"
#include "dlavp/models/nvdla/core/register_file.h"

namespace dlavp::core {

/// Leaves a finished layer's status and performance counts in the registers of its groups.
void store_counters(RegisterFile& file, const EnabledLayer& layer, const Outcome& outcome);

}  // namespace dlavp::core
