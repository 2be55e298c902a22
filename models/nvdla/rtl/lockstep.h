#pragma once

#include <optional>
#include <string>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/models/nvdla/rtl/overlay.h"

namespace dlavp::rtl {

/// Describes the first byte in which what a design has `written` differs from the job's output in `memory`, a byte
/// that it left out or wrote beyond that output included. It uses up `written`.
std::optional<std::string> find_divergence(const arch::Config& config, const arch::Job& job, datapath::Memory& memory,
                                           Overlay& written);

}  // namespace dlavp::rtl
