#pragma once

#include "dlavp/platform/traces/validate/comparison.h"

namespace dlavp::platform {

struct ValidateArguments {
    std::string table{};
    std::string plot{};  ///< If it is set, an SVG file is written there.
    std::uint32_t chunk_bytes = 0;
    unsigned jobs = 1;
    bool json = false;
    bool quiet = false;
};

/// Replays each row of the table on the model.
std::vector<Comparison> compare_with_rtl(const ValidateArguments& arguments);

/// `dlavp validate`. Returns 1 if the model misses an accuracy target.
int validate_command(const ValidateArguments& arguments);

}  // namespace dlavp::platform
