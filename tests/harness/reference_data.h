#pragma once

#include <string>

namespace dlavp::testing {

/// The path of `relative` (such as "rtl/cycles.csv") under DLAVP_REFERENCE_DATA. Without that data the test's process
/// ends here: as skipped, or in CI as failed.
std::string reference_data(const std::string& relative);

/// The path of `relative` in the source tree.
std::string source_path(const std::string& relative);

}  // namespace dlavp::testing
