#pragma once

#include <array>
#include <cstddef>
#include <span>

#include "dlavp/models/nvdla/datapath/elements.h"
#include "dlavp/models/nvdla/datapath/sdp/element.h"

namespace dlavp::datapath {

/// A packed copy of what one stage's stream reads. It is empty if the stream is off.
struct FetchedOperands {
    arch::OperandStream stream{};
    std::span<const std::uint8_t> bytes{};

    /// `index` counts channels or, in a per-element stream, elements in the order of a packed cube.
    StreamedOperands at(std::size_t index) const {
        if (bytes.empty()) return {};
        const std::uint8_t* first = &bytes[index * stream.element_bytes()];
        return {load_element(first, stream.operand_bytes), load_element(first + mul_offset(), stream.operand_bytes)};
    }
    std::uint32_t mul_offset() const { return stream.element_bytes() - stream.operand_bytes; }
};

/// For BS, BN and EW.
using LayerOperands = std::array<FetchedOperands, 3>;

}  // namespace dlavp::datapath
