#pragma once

#include <cstddef>

#include "dlavp/platform/run/commands.h"

namespace dlavp::platform {

struct CompareArguments : RunArguments {
    std::size_t samples = 8;
    double min_cosine = -1;  ///< that each layer must reach in isolation
};

int compare_command(const CompareArguments& arguments);

}  // namespace dlavp::platform
