#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <type_traits>
#include <vector>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/timing/report.h"
#include "dlavp/models/nvdla/timing/validation.h"

namespace dlavp::core {

/// Something that took time and touched memory. Times are cycles of the NVDLA's clock, and addresses are the bus's.
struct Span {
    std::string name{};
    std::vector<std::string> nodes{};  ///< These are the network's nodes, where the software names them.
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    std::vector<arch::Region> reads{};
    std::vector<arch::Region> writes{};

    std::uint64_t cycles() const { return end - start; }
};

struct ByteCount {
    std::uint64_t read = 0;
    std::uint64_t written = 0;

    std::uint64_t total() const { return read + written; }
};

/// This part of a layer's record is trivially copyable, so it crosses to another process as it is.
struct LayerCounts {
    std::uint32_t core = 0;
    std::uint64_t number = 0;  ///< A core counts its layers from 0, in the order in which they became fully enabled.
    arch::Pipeline pipeline = arch::Pipeline::conv_sdp;
    arch::Precision precision = arch::Precision::int8;
    std::uint64_t work = 0;  ///< With the stalls, this adds up to the layer's cycles.
    std::array<std::uint64_t, timing::stall_count> stalls{};
    ByteCount dram{};
    ByteCount sram{};
    std::uint64_t macs = 0;         ///< These are the network's own multiply-adds.
    std::uint64_t issued_macs = 0;  ///< These are what the array was given, zeros included.
    bool validated = true;          ///< This is false if a feature of the layer is timed from the documents alone.
    timing::UnvalidatedFeatures unvalidated{};
    std::optional<std::uint64_t> rtl_cycles{};
};
static_assert(std::is_trivially_copyable_v<LayerCounts>);

/// This is what one hardware layer did on one core. The core fills it, and a run's result holds it.
struct LayerRecord : Span, LayerCounts {};

}  // namespace dlavp::core
