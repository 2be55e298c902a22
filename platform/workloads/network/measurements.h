#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dlavp/models/dram/memory_timing.h"
#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/timing/report.h"

// What a simulation found, as plain data. Times are cycles of the NVDLA's clock; those of spans count from the
// submission of the workload's first inference.
namespace dlavp::platform {

/// Something that took time and touched memory. Addresses are those on the bus.
struct Span {
    std::string name{};
    std::vector<std::string> nodes{};  ///< ONNX nodes, where the loadable names them
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::vector<arch::Region> reads{};
    std::vector<arch::Region> writes{};
};

struct LayerSpan : Span {
    std::uint32_t core = 0;
    std::string engine{};  ///< the first of its pipeline: conv, sdp, pdp, cdp, bdma or rubik
    arch::Pipeline pipeline = arch::Pipeline::conv_sdp;
    std::uint64_t work = 0;  ///< with the stalls, adds up to end - start
    std::array<std::uint64_t, timing::stall_count> stalls{};
    std::uint64_t macs = 0;
    std::uint64_t dram_read_bytes = 0;
    std::uint64_t dram_write_bytes = 0;
    std::uint64_t sram_read_bytes = 0;
    std::uint64_t sram_write_bytes = 0;
    bool validated = true;
    std::uint64_t rtl_cycles = 0;  ///< 0 unless it ran on RTL
};

struct CopySpan : Span {
    bool to_card = true;
    std::uint64_t bytes = 0;
};

/// A region of a loadable, where the first inference had it.
struct PlacedRegion {
    std::string name{};
    arch::Location at{};
    std::uint64_t bytes = 0;
};

/// One inference, from submission to completion.
struct Inference {
    std::uint64_t total_cycles = 0;
    std::uint64_t accelerator_cycles = 0;  ///< in which some engine was busy with it
    std::uint64_t host_cycles = 0;         ///< the rest
    std::uint64_t dram_read_bytes = 0;     ///< by the cores, as are the next three
    std::uint64_t dram_write_bytes = 0;
    std::uint64_t sram_read_bytes = 0;
    std::uint64_t sram_write_bytes = 0;
    std::vector<LayerSpan> layers{};  ///< by start
    std::vector<Span> host_operators{};
    std::vector<CopySpan> copies{};
};

struct WorkloadMeasurements {
    Inference first{};  ///< runs with no other inference beside it, of this workload or another
    std::vector<PlacedRegion> regions{};
    std::uint64_t samples = 0;
    /// These describe the later inferences, which all workloads and cores run side by side; with one sample, the first.
    /// Latency counts from a frame's release, or else from submission.
    double mean_latency_cycles = 0;
    std::uint64_t worst_latency_cycles = 0;
    double cycles_per_inference = 0;     ///< 1 / throughput: their span over their number, at least the frame period
    std::uint64_t missed_deadlines = 0;  ///< frames that were not complete when the next was due
};

struct Measurements {
    std::vector<WorkloadMeasurements> workloads{};
    /// From the first submission to the last completion. The statistics cover the same time.
    std::uint64_t cycles = 0;
    std::uint64_t instructions = 0;
    dram::Statistics dram{};
    dram::Statistics sram{};
    std::vector<std::uint64_t> traffic_bytes{};  ///< of each generator
    std::vector<std::string> warnings{};
};

}  // namespace dlavp::platform
