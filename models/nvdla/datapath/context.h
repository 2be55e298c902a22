#pragma once

#include <array>
#include <cstdint>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/datapath/memory.h"
#include "dlavp/models/nvdla/datapath/scratch.h"
#include "dlavp/models/nvdla/datapath/simd/kernels.h"

namespace dlavp::datapath {

/// What every engine works with. The scratch memory carries nothing from one job to the next.
struct Context {
    arch::Config config;
    Memory& memory;
    const simd::KernelTable* simd = nullptr;  ///< If it is null, only the plain kernels are used.

    Scratch<std::uint8_t> input{};
    Scratch<std::uint8_t> output{};
    Scratch<std::uint8_t> pooled{};
    Scratch<std::uint8_t> merged_rows{};
    std::array<Scratch<std::uint8_t>, 3> operands{};
    Scratch<std::int16_t> padded_input{};
    Scratch<std::int16_t> filter_tiles{};
    Scratch<std::uint8_t> kernel_block{};
    Scratch<std::int16_t> weight_panel{};
    Scratch<std::uint32_t> quad_offsets{};
    Scratch<std::uint32_t> piece_offsets{};
    Scratch<double> estimate_terms{};
    Scratch<std::uint8_t> winograd_tiles{};
    Scratch<std::int32_t> winograd_products{};
    Scratch<std::int32_t> sums{};
};

}  // namespace dlavp::datapath
