#pragma once

#include <string>

#include "dlavp/platform/result/result.h"
#include "dlavp/platform/run/workload.h"

namespace dlavp::platform {

/// How much of the first inference a run describes. Networks may have thousands of hardware layers.
enum class Detail { totals, layers, graph };

/// How a run does its work. None of it changes a figure.
struct Effort {
    unsigned jobs = 1;
    bool progress = false;
    std::string loadable_cache{};  ///< a folder in which runs share what they compile; empty for none
    Detail detail = Detail::layers;
};

compiler::CompileResult compile_graph(const Scenario& scenario, const OpenWorkload& workload, const Effort& effort,
                                      bool describe_stages = false);

/// Samples spread evenly over the workload's calibration data, to which the source points.
compiler::CalibrationSource calibration_source(const OpenWorkload& workload);

/// Gives the workload its loadable, if it has none. Returns the result's sections offload, fallbacks and compile.
Json compile_workload(const Scenario& scenario, OpenWorkload& workload, const Effort& effort);

}  // namespace dlavp::platform
