#include "dlavp/tests/harness/reference_data.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

namespace dlavp::testing {

std::string reference_data(const std::string& relative) {
    constexpr int skipped = 77;  // ctest's SKIP_RETURN_CODE
    const char* root = std::getenv("DLAVP_REFERENCE_DATA");
    const auto path = std::filesystem::path(DLAVP_SOURCE_DIR) / (root ? root : "../shared") / relative;
    if (std::filesystem::exists(path)) return path.string();
    fmt::print(stderr, "this test needs {}; set DLAVP_REFERENCE_DATA to the reference data's folder\n", path.string());
    std::exit(std::getenv("CI") ? EXIT_FAILURE : skipped);
}

std::string source_path(const std::string& relative) { return DLAVP_SOURCE_DIR "/" + relative; }

}  // namespace dlavp::testing
