#pragma once

#include "dlavp/models/nvdla/arch/operation/common.h"
#include "dlavp/models/nvdla/arch/operation/lut.h"

namespace dlavp::arch {

enum class AluOp : uint8_t { max, min, sum, equal };  // Only EW has `equal`.
enum class OperandUse : uint8_t { mul, alu, both };

/// The operands that BRDMA, NRDMA or ERDMA reads for its stage. With `both` they alternate, the ALU's first.
struct OperandStream {
    bool enabled = false;
    OperandUse use = OperandUse::alu;
    uint32_t operand_bytes = 2;
    bool per_element = false;  ///< Otherwise they are packed per channel, and the strides are unused.
    Location at{};
    uint32_t line_stride = 0;
    uint32_t surface_stride = 0;
    uint32_t batch_stride = 0;

    constexpr bool operator==(const OperandStream&) const = default;
    /// Bytes for one channel of one position.
    constexpr uint32_t element_bytes() const { return operand_bytes * (use == OperandUse::both ? 2 : 1); }
};

/// The ALU or the multiplier of a stage.
struct SdpUnit {
    bool enabled = false;
    bool from_memory = false;  ///< The operand then comes from the stage's stream, not from `value`.
    int32_t value = 0;         ///< BS and BN sign-extend it from 16 bits.
    /// BS and BN: the ALU shifts its operand left. All stages: the multiplier shifts its product right (EW_TRUNCATE in
    /// EW). BS and BN apply that shift even when the multiplier is bypassed.
    uint32_t shift = 0;
    bool convert = false;  ///< EW only: operands from memory go through `converter`
    Converter converter{};

    constexpr bool operator==(const SdpUnit&) const = default;
};

/// BS and BN apply ALU, multiplier, ReLU. EW applies multiplier, ALU, table.
struct SdpStage {
    bool enabled = false;
    AluOp alu_op = AluOp::sum;
    SdpUnit alu{};
    SdpUnit mul{};
    bool prelu = false;    ///< Only negative values are multiplied.
    bool relu = false;     ///< BS and BN only
    bool use_lut = false;  ///< EW only
    OperandStream stream{};

    constexpr bool operator==(const SdpStage&) const = default;
};

struct Sdp {
    Precision input_precision = Precision::int8;
    Precision precision = Precision::int8;
    Precision output_precision = Precision::int8;

    /// Both sizes are always set, and equal. The rest of `input` is unused after a convolution, and the rest of
    /// `output` before PDP.
    Cube input{};
    Cube output{};
    uint32_t batches = 1;
    bool winograd = false;
    bool nan_to_zero = false;

    SdpStage bs{};
    SdpStage bn{};
    SdpStage ew{};
    Lut lut{};
    Converter converter{};

    /// PERF_SAT_EN, PERF_LUT_EN or PERF_NAN_INF_COUNT_EN: the model counts only when asked, since counting is slow.
    bool count_events = false;

    constexpr bool operator==(const Sdp&) const = default;
    /// In equality mode SDP writes nothing, and only reports whether any element differed from its operand.
    constexpr bool compares() const { return ew.enabled && ew.alu.enabled && ew.alu_op == AluOp::equal; }
};

}  // namespace dlavp::arch
