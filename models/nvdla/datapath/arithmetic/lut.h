#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/models/nvdla/arch/operation/lut.h"
#include "dlavp/models/nvdla/datapath/arithmetic/floats.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

// SDP and CDP choose a table and an entry alike, but each interpolates, and counts, in its own way.

namespace dlavp::datapath {

std::int32_t sdp_look_up(const arch::Lut& lut, std::int32_t input, LutCounts& counts);
Fp32 sdp_look_up(const arch::Lut& lut, Fp32 input, LutCounts& counts);

/// Remembers SDP's recent integer look-ups. Quantised activations repeat, and interpolating is slow.
class LutMemo {
public:
    /// `inputs` is how many look-ups to expect.
    LutMemo(const arch::Lut& lut, std::uint64_t inputs);

    std::int32_t look_up(std::int32_t input) {
        Known& known = known_[static_cast<std::uint32_t>(input) & (known_.size() - 1)];
        if (known.input != input) known = {input, sdp_look_up(lut_, input, ignored_)};
        return known.output;
    }

private:
    struct Known {
        std::int32_t input = 0;
        std::int32_t output = 0;
    };

    const arch::Lut& lut_;
    LutCounts ignored_{};
    std::vector<Known> known_;
};

/// Only the low `start_bits` of each table's start take part in finding the entry.
std::int16_t cdp_look_up(const arch::Lut& lut, std::int64_t input, unsigned start_bits, LutCounts& counts);
Fp17 cdp_look_up(const arch::Lut& lut, Fp32 input, LutCounts& counts);

}  // namespace dlavp::datapath
