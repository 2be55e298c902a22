#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/models/nvdla/rtl/cosimulation.h"
#include "dlavp/platform/traces/replay/trace.h"

namespace dlavp::platform {

struct ReplayOptions {
    arch::Config config{};
    std::uint32_t latency = 32;     ///< Both memories take so many cycles.
    bool values = true;             ///< Without them only time is simulated, and nothing is checked.
    std::uint32_t chunk_bytes = 0;  ///< See core::CoreSpec::chunk_bytes.
    rtl::Cosimulation cosimulation{};
};

/// Trivially copyable, so that a child process can return it.
struct ReplayCounts {
    /// From the last enable before the first wait, until the latest awaited interrupt reaches the pin.
    std::uint64_t cycles = 0;
    std::uint64_t total_cycles = 0;
    std::uint64_t read_beats = 0;
    std::uint64_t write_beats = 0;
    /// For each done bit, when it last reached the pin, or would have if not masked; counted like `cycles`.
    std::array<std::uint64_t, 32> done_cycles{};
};

struct ReplayResult {
    ReplayCounts counts{};
    std::vector<std::uint32_t> crcs{};    ///< There is one for each checked range.
    std::vector<std::string> failures{};  ///< There is one for each check that failed.
    std::vector<std::string> warnings{};
    std::vector<arch::Job> jobs{};            ///< They are in the order in which they ended.
    std::vector<std::uint64_t> rtl_cycles{};  ///< There is one for each layer that ran on RTL.

    bool passed() const { return failures.empty(); }
};

/// Plays a trace to one core with two fixed-latency memories. It elaborates SystemC, so it works once in a process.
/// Throws InputError for a bad data file, and SimulationFault for illegal programming or a wait that cannot end.
ReplayResult replay(const Trace& trace, const ReplayOptions& options);

}  // namespace dlavp::platform
