#pragma once

namespace dlavp::platform {

/// The whole program. Prints any error, and returns the exit status.
int run_command_line(int count, const char* const* arguments);

}  // namespace dlavp::platform
