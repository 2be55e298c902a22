#pragma once

#include "dlavp/platform/analysis/estimates.h"
#include "dlavp/platform/result/result.h"
#include "dlavp/platform/scenario/scenario.h"
#include "dlavp/platform/workloads/network/measurements.h"

// Turns what was set and measured into sections of the result.
namespace dlavp::platform {

/// The scenario's settings after `extends` and --set, by dotted key, but for keys that begin with one of `hidden`.
Json describe_settings(const Settings& settings, const std::vector<std::string>& hidden = {});

/// The keys that judge or vary runs, and change none.
inline const std::vector<std::string> judging_keys{"expect.", "sweep.", "minimize", "maximize"};

/// The hardware, with defaults and presets filled in.
Json describe_platform(const SocSpec& system);

/// The sections cycles, frames, macs, memory, stalls, time and perhaps layers. `rate` is in frames a second, or 0.
Json describe_timing(const SocSpec& system, const WorkloadMeasurements& measured, double rate, bool with_layers);

/// What concerns all workloads together: the sections dram, traffic and estimates.
Json describe_system(const Scenario& scenario, const Measurements& measured, const Technology& technology);

/// The content of graph.json.
Json describe_graph(const WorkloadMeasurements& measured);

}  // namespace dlavp::platform
