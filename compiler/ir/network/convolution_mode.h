#pragma once

#include <cstddef>
#include <cstdint>

#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/support/tensor.h"

namespace dlavp::compiler::net {

/// All that quantising and scheduling need to know of a mode in which the MAC array takes transformed weights. A mode
/// gives the same real numbers as direct convolution, but rounds otherwise.
struct ConvolutionMode {
    const char* name = "";
    const char* key = "";  ///< This scenario key turns the mode off.

    arch::Pair window{};        ///< The mode fits kernels of this size.
    arch::Pair array_kernel{};  ///< The transform turns them into kernels of this size.
    Tensor (*transform)(const Tensor& weights, arch::Precision precision) = nullptr;
    /// Of each transformed kernel, only this tap answers an input that is the same everywhere.
    std::size_t level_tap = 0;
    float input_growth = 1;  ///< A transformed input may be so many times larger than the input.

    std::uint32_t side_multiple = 1;  ///< Each side of a hardware layer's output is a multiple of this.
    std::uint32_t least_side = 1;
    std::uint32_t most_slice_entries = 0;
    std::uint32_t channels_at_once = 1;   ///< An atomic operation reads so many channels.
    std::uint32_t positions_at_once = 1;  ///< An atomic operation gives so many positions.
    /// Puts a descriptor that has its cubes and padding into the mode.
    void (*describe)(arch::Convolution& conv) = nullptr;
};

}  // namespace dlavp::compiler::net
