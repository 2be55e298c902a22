#pragma once

#include <string>

#include "dlavp/models/cpu_host/debugger.h"
#include "dlavp/platform/soc/soc_spec.h"

namespace dlavp::platform {

/// Answers GDB's "monitor nvdla UNIT [CORE]" with that unit's registers by name, and anything else with its usage.
std::string run_monitor_command(const SocSpec& spec, const std::string& command, cpu_host::DebugTarget& target);

}  // namespace dlavp::platform
