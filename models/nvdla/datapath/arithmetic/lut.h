#pragma once

#include <cstdint>

#include "dlavp/models/nvdla/arch/operation/lut.h"
#include "dlavp/models/nvdla/datapath/arithmetic/floats.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

// SDP and CDP choose a table and an entry alike, but each interpolates, and counts, in its own way.

namespace dlavp::datapath {

std::int32_t sdp_look_up(const arch::Lut& lut, std::int32_t input, LutCounts& counts);
Fp32 sdp_look_up(const arch::Lut& lut, Fp32 input, LutCounts& counts);

/// Only the low `start_bits` of each table's start take part in finding the entry.
std::int16_t cdp_look_up(const arch::Lut& lut, std::int64_t input, unsigned start_bits, LutCounts& counts);
Fp17 cdp_look_up(const arch::Lut& lut, Fp32 input, LutCounts& counts);

}  // namespace dlavp::datapath
