#pragma once

#include <functional>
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

/// What a process that simulates sends back.
struct Findings {
    Measurements measured{};
    Json system = Json::object();    ///< further sections of the result
    Json workload = Json::object();  ///< and of its first workload
};

/// The parts of a result that come from simulating.
struct Execution {
    Json system = Json::object();   ///< sections that concern all workloads together
    std::vector<Json> workloads{};  ///< each one's own
    Json graph{};
    std::vector<std::string> warnings{};
};

/// Runs every sample on the simulated platform. One process times the first samples; others, as many as there are
/// jobs, compute the values of the rest. Waveforms and exported traces go into `folder`, unless it is empty.
Execution execute(const Scenario& scenario, const std::vector<ReadyWorkload>& workloads, const Technology& technology,
                  const Effort& effort, const std::string& folder);

/// Runs one simulation in a process of its own.
Execution execute_in_child(const Scenario& scenario, const Technology& technology, Detail detail,
                           const std::function<Findings()>& simulation);

/// What `execute` returns, with nothing measured.
Execution blank_execution(const Scenario& scenario);

}  // namespace dlavp::platform
