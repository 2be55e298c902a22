#pragma once

#include "dlavp/models/nvdla/arch/operation/common.h"

// The two engines that move data without computing. Of the presets, only nv_full has them.

namespace dlavp::arch {

struct BdmaSide {
    Location at{};
    uint32_t line_stride = 0;
    uint32_t surface_stride = 0;

    constexpr bool operator==(const BdmaSide&) const = default;
};

struct BdmaTransfer {
    BdmaSide source{};
    BdmaSide destination{};
    uint32_t line_bytes = 32;
    uint32_t lines = 1;
    uint32_t surfaces = 1;

    constexpr bool operator==(const BdmaTransfer&) const = default;
};

/// The transfers of one launch, which run in order and end in one interrupt.
struct Bdma {
    static constexpr uint32_t slots = 20;

    uint32_t count = 0;
    BdmaTransfer transfers[slots] = {};

    constexpr bool operator==(const Bdma&) const = default;
};

enum class RubikMode : uint8_t {
    contract,  ///< This spreads groups of channels over x and y, to end a deconvolution.
    split,     ///< This turns a feature cube into a plane for each channel.
    merge,     ///< This turns planes into a feature cube.
};

struct Rubik {
    RubikMode mode = RubikMode::contract;
    Precision precision = Precision::int8;
    Cube input{};
    Cube output{};  ///< In `contract` it is `stride` times as wide and high as the input.
    uint32_t input_plane_stride = 0;
    uint32_t output_plane_stride = 0;
    Pair stride{};                   ///< This is the deconvolution's.
    uint32_t contract_stride_0 = 0;  ///< Groups of output channels are so many input bytes apart.
    uint32_t contract_stride_1 = 0;  ///< One input line becomes so many output bytes.

    constexpr bool operator==(const Rubik&) const = default;
};

}  // namespace dlavp::arch
