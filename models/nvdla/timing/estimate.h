#pragma once

#include <span>
#include <vector>

#include "dlavp/models/nvdla/timing/accelerator.h"

// The timing model with a simple memory behind its port, for those who have no platform: the compiler and the tests.

namespace dlavp::timing {

struct SimpleMemory {
    Cycles latency = 32;
    double cycles_per_beat = 1;  ///< It exceeds 1 for a memory that is slower than the port.
};

struct SimplePlatform {
    SimpleMemory dram{};
    SimpleMemory sram{.latency = 8};
    Cycles host_delay = 0;  ///< A job's last enable comes so long after the interrupt that it waits for.
    /// To write a job's registers, once its register groups are free and the job before is enabled.
    Cycles host_programming = 0;
    Options options{.exact_addresses = false};
};

/// One job on an idle core, submitted at cycle 0.
LayerReport estimate(const arch::Config& config, const arch::Job& job, const SimplePlatform& platform = {});

struct QueuedJob {
    const arch::Job* job = nullptr;
    /// Index of the latest job that must have finished before this one is enabled, or -1. Jobs are enabled in order,
    /// and each also waits for a free register group in its engines.
    int after = -1;
};

/// Jobs that overlap as far as their dependencies and the two register groups allow. The first starts at cycle 0.
std::vector<LayerReport> estimate(const arch::Config& config, std::span<const QueuedJob> jobs,
                                  const SimplePlatform& platform = {});

}  // namespace dlavp::timing
