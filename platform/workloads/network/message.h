#pragma once

#include <string>
#include <string_view>

#include "dlavp/platform/workloads/network/measurements.h"

// Measurements on their way from the process that simulates to its parent. The bytes are never stored.
namespace dlavp::platform {

std::string pack_measurements(Measurements measured);

/// Takes them off the front of `message`. Names arrive as valid UTF-8, whatever a file or the firmware made them.
Measurements unpack_measurements(std::string_view& message);

}  // namespace dlavp::platform
