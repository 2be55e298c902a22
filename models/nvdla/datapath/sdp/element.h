#pragma once

#include <array>
#include <cstdint>

#include "dlavp/models/nvdla/arch/operation/sdp.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::datapath {

/// What a stage's stream holds for one element. A stream with one operand gives it to both units.
struct StreamedOperands {
    std::int16_t alu = 0;
    std::int16_t mul = 0;
};

/// For BS, BN and EW.
using ElementOperands = std::array<StreamedOperands, 3>;

/// SDP's arithmetic for one element: an integer, or in fp16 mode the bits of an fp32. Returns the output element.
std::int16_t sdp_element(const arch::Sdp& sdp, std::int32_t value, const ElementOperands& operands,
                         EngineCounts& counts);

/// What the integer ALU or multiplier of a stage works with, given what the stream holds.
std::int64_t alu_operand(const arch::SdpUnit& alu, bool in_ew, std::int16_t streamed);
std::int64_t mul_operand(const arch::SdpUnit& mul, bool in_ew, std::int16_t streamed);

}  // namespace dlavp::datapath
