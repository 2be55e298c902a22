#pragma once

#include "dlavp/platform/result/result.h"

namespace dlavp::platform {

/// Says in three sentences what limits the first inference, where, and what would help most. It goes by the critical
/// path, and runs nothing. Returns an empty text if the inference took no time.
std::string advice_text(const Result& result, const DependenceGraph& graph);

}  // namespace dlavp::platform
