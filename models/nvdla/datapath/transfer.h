#pragma once

#include <cstdint>
#include <span>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/datapath/memory.h"
#include "dlavp/models/nvdla/datapath/scratch.h"

// The engines compute on packed copies: a region's lines one after the other, whatever its strides.

namespace dlavp::datapath {

void read_region(Memory& memory, const arch::Region& region, std::uint8_t* packed);
void write_region(Memory& memory, const arch::Region& region, const std::uint8_t* packed);

inline std::span<std::uint8_t> read_region(Memory& memory, const arch::Region& region, Scratch<std::uint8_t>& scratch) {
    const std::span<std::uint8_t> packed = scratch.take(region.bytes());
    read_region(memory, region, packed.data());
    return packed;
}

}  // namespace dlavp::datapath
