#include "dlavp/tests/harness/reference_data.h"

#include <fmt/core.h>

#include <cstdlib>
#include <filesystem>

namespace dlavp::testing {

void skip(const std::string& reason) {
    constexpr int skipped = 77;  // This is ctest's SKIP_RETURN_CODE.
    fmt::print(stderr, "{}\n", reason);
    std::exit(std::getenv("CI") ? EXIT_FAILURE : skipped);
}

std::string reference_data(const std::string& relative) {
    const char* root = std::getenv("DLAVP_REFERENCE_DATA");
    const auto path = std::filesystem::path(DLAVP_SOURCE_DIR) / (root ? root : "../shared") / relative;
    if (std::filesystem::exists(path)) return path.string();
    skip(fmt::format("this test needs {}; set DLAVP_REFERENCE_DATA to the reference data's folder", path.string()));
}

std::string source_path(const std::string& relative) { return DLAVP_SOURCE_DIR "/" + relative; }

}  // namespace dlavp::testing
