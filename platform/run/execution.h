#pragma once

#include <memory>
#include <vector>

#include "dlavp/platform/analysis/estimates.h"
#include "dlavp/platform/run/compilation.h"
#include "dlavp/platform/run/outputs.h"

namespace dlavp::platform {

/// A compiled workload, and where its outputs go.
struct ReadyWorkload : OpenWorkload {
    std::unique_ptr<Outputs> outputs{};  ///< null in timing mode
};

/// Runs every sample on the simulated platform. One process times the first samples; others, as many as there are
/// jobs, compute the values of the rest. Returns "system" and "workloads", a list, with sections of the result, and
/// "graph" and "warnings". Waveforms and exported traces go into `folder`, unless it is empty.
Json execute(const Scenario& scenario, const std::vector<ReadyWorkload>& workloads, const Technology& technology,
             const Effort& effort, const std::string& folder);

/// What `execute` returns for these measurements.
Json describe_execution(const Scenario& scenario, const Measurements& measured, const Technology& technology,
                        Detail detail = Detail::graph);

/// What `execute` returns, with nothing measured.
Json blank_execution(const Scenario& scenario);

}  // namespace dlavp::platform
