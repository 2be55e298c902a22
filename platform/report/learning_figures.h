#pragma once

#include <string>

#include "dlavp/platform/result/result.h"

namespace dlavp::platform {

/// The sections of report.html that follow a growing network through its lessons.
std::string learning_sections(const Json& learning);

}  // namespace dlavp::platform
