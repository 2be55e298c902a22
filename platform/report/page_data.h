#pragma once

#include "dlavp/platform/result/result.h"
#include "dlavp/support/json/json.h"

namespace dlavp::platform {

/// Returns the first inference as `readRun` of web/timeline.js takes it. Without a graph it has only the layers.
Json inference_data(const Result& result);

/// Returns the largest buffers in one memory, each from its writer's start to the end of its last reader.
Json buffer_data(const DependenceGraph& graph, arch::Ram ram);

}  // namespace dlavp::platform
