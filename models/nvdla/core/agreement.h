#pragma once

#include <optional>
#include <string>

#include "dlavp/models/nvdla/core/programming.h"

namespace dlavp::core {

/// Each unit of a pipeline is told the layer's shape separately. Says where two were told different things, if so.
std::optional<std::string> find_disagreement(const arch::Config& config, const Programming& registers,
                                             bool inherits_slices);

}  // namespace dlavp::core
