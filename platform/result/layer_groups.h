#pragma once

#include "dlavp/platform/result/workload_result.h"

namespace dlavp::platform {

/// This adds up the hardware layers that compute the same ONNX nodes, such as the tiles of one convolution.
struct LayerGroup {
    std::string name{};  ///< No other group has it.
    std::optional<arch::Pipeline> pipeline{};
    std::size_t pieces = 0;
    std::uint64_t cycles = 0;  ///< Only active cycles count, here and in the stalls.
    std::uint64_t work = 0;
    std::uint64_t macs = 0;
    std::uint64_t read_bytes = 0;
    std::uint64_t write_bytes = 0;
    std::uint64_t dram_bytes = 0;
    Stalls stalls{};

    void add(const LayerGroup& other);
};

std::vector<LayerGroup> group_layers(std::span<const LayerRecord> layers);

}  // namespace dlavp::platform
