#pragma once

#include <string>

namespace dlavp::testing {

/// Ends the test's process with the reason: as skipped, or in CI as failed.
[[noreturn]] void skip(const std::string& reason);

/// Returns the path of `relative` (such as "rtl/cycles.csv") under DLAVP_REFERENCE_DATA. Skips without it.
std::string reference_data(const std::string& relative);

/// Returns the path of `relative` in the source tree.
std::string source_path(const std::string& relative);

}  // namespace dlavp::testing
