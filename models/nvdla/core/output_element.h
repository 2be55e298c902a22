#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation.h"

namespace dlavp::core {

/// Which element of a job's output a byte belongs to, as "(c, y, x) = (3, 0, 7)". Nothing if it is no part of a
/// feature cube that the job writes.
std::optional<std::string> name_output_element(const arch::Config& config, const arch::Job& job, arch::Location at);

}  // namespace dlavp::core
