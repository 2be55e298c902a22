#pragma once

#include "dlavp/models/nvdla/core/layer.h"
#include "dlavp/models/nvdla/datapath/memory.h"

namespace dlavp::rtl {

/// For a design that has PDP but not the engines that feed it. Runs those on the model, into a scratch cube in
/// `memory`, which must be a private view. Returns a layer that pools that cube into the output of `fused`.
core::EnabledLayer split_off_pooling(const arch::Config& config, const core::EnabledLayer& fused,
                                     datapath::Memory& memory);

}  // namespace dlavp::rtl
