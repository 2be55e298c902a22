#pragma once

#include "dlavp/platform/worker/workers.h"
#include "dlavp/platform/workloads/network/runner.h"

namespace dlavp::platform {

/// Simulates in a worker. The callbacks run on this thread, and `inputs` may be called some samples ahead.
Measurements simulate(Workers& workers, const SocSpec& spec, std::span<const NetworkJob> jobs);

/// This is the worker's side of that.
void simulate_networks(Channel& channel);

}  // namespace dlavp::platform
