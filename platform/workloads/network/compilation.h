#pragma once

#include "dlavp/platform/workloads/network/open.h"
#include "dlavp/platform/workloads/workload.h"

namespace dlavp::platform {

/// Gives the network its loadable, if it has none. Returns the compiler's printed stages, if the scenario's options
/// ask.
std::vector<compiler::CompileResult::Stage> compile_network(const Scenario& scenario, Network& network,
                                                            const RunOptions& options, Workers& workers);

/// Fills in the loadable's digest, and what the compiler found.
void describe_compilation(const Network& network, WorkloadResult& result);

}  // namespace dlavp::platform
