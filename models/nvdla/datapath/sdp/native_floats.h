#pragma once

#include <cstdint>

#include "dlavp/models/nvdla/datapath/sdp/operands.h"
#include "dlavp/models/nvdla/datapath/simd/kernels.h"

// SDP's usual fp16 work in the processor's own floats. With finite fp16 operands and two stages, nothing comes near the
// ends of fp32's range, and only there and in the sign of a zero sum does the hardware differ from IEEE 754.

namespace dlavp::datapath {

bool suits_native_floats(const arch::Sdp& sdp, const LayerOperands& operands);

/// Takes one surface of fp32 values to fp16. Returns false, with the output unspecified, if a value is not finite.
bool process_native_floats(const arch::Sdp& sdp, const LayerOperands& operands, std::uint32_t surface,
                           const std::int32_t* values, std::uint8_t* output);

}  // namespace dlavp::datapath
