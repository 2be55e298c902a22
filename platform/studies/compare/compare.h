#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "dlavp/platform/result/result.h"
#include "dlavp/platform/run/commands.h"

namespace dlavp::platform {

struct CompareArguments : RunArguments {
    std::size_t samples = 8;
    double min_cosine = -1;  ///< that each layer must reach in isolation
};

/// The table and the verdicts, from what `--json` prints.
std::string comparison_text(const Json& comparison);
/// A sentence for each layer and output that is at fault.
std::vector<std::string> comparison_failures(const Json& comparison, double min_cosine);

int compare_command(const CompareArguments& arguments);

}  // namespace dlavp::platform
