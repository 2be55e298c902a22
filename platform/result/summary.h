#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "dlavp/platform/result/result.h"
#include "dlavp/support/table.h"

namespace dlavp::platform {

/// The hardware layers that compute the same ONNX nodes, such as the tiles of one convolution, added up.
struct LayerGroup {
    std::string name{};  ///< unique among the groups
    std::string pipeline{};
    std::size_t pieces = 0;
    std::uint64_t cycles = 0;  ///< active ones
    std::uint64_t work = 0;
    std::uint64_t macs = 0;
    std::uint64_t read_bytes = 0;
    std::uint64_t write_bytes = 0;
    std::uint64_t dram_bytes = 0;
    std::map<std::string, std::uint64_t> stalls{};  ///< of the active cycles; none is 0
};

std::vector<LayerGroup> group_layers(const Json& result);

/// If there are more than `most_rows` groups, the shortest are added up in one row.
Table layer_table(const Json& result, std::size_t most_rows);

/// Each headline as a topic and a phrase.
std::vector<std::pair<std::string, std::string>> headlines(const Json& result);

/// What `dlavp run` closes with.
std::string summary_text(const Json& result);

}  // namespace dlavp::platform
