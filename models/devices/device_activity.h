#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace dlavp::devices {

/// One DMA transaction, or several that followed each other. Cycles are the NVDLA's, counted from reset.
struct DmaTransfer {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::uint64_t bytes_read = 0;
    std::uint64_t bytes_written = 0;
};

/// What a device of the scenario has done to memory over the whole run.
struct DeviceActivity {
    /// A longer run has its neighbouring transfers joined, so that the list still covers all of it.
    static constexpr std::size_t most_transfers = 1024;

    std::string name{};
    std::string type{};
    std::uint64_t bytes_read = 0;
    std::uint64_t bytes_written = 0;
    std::vector<DmaTransfer> transfers{};
};

}  // namespace dlavp::devices
