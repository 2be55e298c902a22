#include "dlavp/models/nvdla/datapath/sdp/element.h"

#include "dlavp/models/nvdla/datapath/arithmetic/lut.h"

namespace dlavp::datapath {
namespace {

using arch::AluOp;

std::int64_t integer_alu(AluOp op, std::int64_t value, std::int64_t operand) {
    if (op == AluOp::max) return std::max(value, operand);
    if (op == AluOp::min) return std::min(value, operand);
    return value + operand;
}

/// BS or BN. The ALU's result has 33 bits; PReLU lets a non-negative one through without shifting or saturating it.
std::int64_t integer_scale_stage(const arch::SdpStage& stage, std::int64_t value, StreamedOperands streamed) {
    if (!stage.enabled) return value;
    if (stage.alu.enabled) value = integer_alu(stage.alu_op, value, alu_operand(stage.alu, false, streamed.alu));
    if (stage.mul.enabled && stage.prelu && value >= 0) {
        value = wrap(value, 32);
    } else {
        const std::int64_t factor = stage.mul.enabled ? mul_operand(stage.mul, false, streamed.mul) : 1;
        value = saturate(shift_right_rounded(value * factor, stage.mul.shift), 32);
    }
    return stage.relu ? std::max<std::int64_t>(value, 0) : value;
}

std::int64_t integer_ew_stage(const arch::Sdp& sdp, std::int64_t value, StreamedOperands streamed, LutCounts& counts) {
    const arch::SdpStage& stage = sdp.ew;
    if (!stage.enabled) return value;
    if (stage.mul.enabled && !(stage.prelu && value >= 0)) {
        value = saturate(shift_right_rounded(value * mul_operand(stage.mul, true, streamed.mul), stage.mul.shift), 32);
    }
    if (stage.alu.enabled) {
        const std::int64_t operand = alu_operand(stage.alu, true, streamed.alu);
        value =
            stage.alu_op == AluOp::equal ? value != operand : saturate(integer_alu(stage.alu_op, value, operand), 32);
    }
    return stage.use_lut ? sdp_look_up(sdp.lut, static_cast<std::int32_t>(value), counts) : value;
}

std::int64_t integer_element(const arch::Sdp& sdp, std::int64_t value, const ElementOperands& operands,
                             EngineCounts& counts) {
    value = integer_scale_stage(sdp.bs, value, operands[0]);
    value = integer_scale_stage(sdp.bn, value, operands[1]);
    value = integer_ew_stage(sdp, value, operands[2], counts.lut);
    if (sdp.compares()) return value;
    // The counter watches the converter's own 17 bits, not the narrower output.
    const std::int64_t converted = convert(value, sdp.converter);
    counts.saturated += saturate(converted, 17) != converted;
    if (sdp.output_precision == arch::Precision::fp16) return to_fp16(saturate(converted, 17)).bits;
    return saturate(converted, element_bits(sdp.output_precision));
}

/// EW's registers hold fp32; all other operands are fp16. No shift or converter applies.
Fp32 float_operand(const arch::Sdp& sdp, const arch::SdpUnit& unit, bool in_ew, std::int16_t streamed) {
    if (in_ew && !unit.from_memory) return Fp32::from_bits(unit.value);
    return float_cast<Fp32>(flush_nan(Fp16::from_bits(unit.from_memory ? streamed : unit.value), sdp.nan_to_zero));
}

Fp32 float_alu(const arch::Sdp& sdp, const arch::SdpStage& stage, bool in_ew, Fp32 value, std::int16_t streamed) {
    if (!stage.alu.enabled) return value;
    const Fp32 operand = float_operand(sdp, stage.alu, in_ew, streamed);
    if (stage.alu_op == AluOp::equal) return {value != operand};
    return stage.alu_op == AluOp::sum ? value + operand : extreme(value, operand, stage.alu_op == AluOp::max);
}

Fp32 float_mul(const arch::Sdp& sdp, const arch::SdpStage& stage, bool in_ew, Fp32 value, std::int16_t streamed) {
    if (!stage.mul.enabled || (stage.prelu && !value.negative())) return value;
    return value * float_operand(sdp, stage.mul, in_ew, streamed);
}

Fp32 float_scale_stage(const arch::Sdp& sdp, const arch::SdpStage& stage, Fp32 value, StreamedOperands streamed) {
    if (!stage.enabled) return value;
    value = float_mul(sdp, stage, false, float_alu(sdp, stage, false, value, streamed.alu), streamed.mul);
    return stage.relu && value.negative() && !value.is_nan() ? Fp32{} : value;
}

[[gnu::flatten]] std::int64_t float_element(const arch::Sdp& sdp, Fp32 value, const ElementOperands& operands,
                                            EngineCounts& counts) {
    value = float_scale_stage(sdp, sdp.bs, flush_nan(value, sdp.nan_to_zero), operands[0]);
    value = float_scale_stage(sdp, sdp.bn, value, operands[1]);
    if (sdp.ew.enabled) {
        value = float_alu(sdp, sdp.ew, true, float_mul(sdp, sdp.ew, true, value, operands[2].mul), operands[2].alu);
        if (sdp.ew.use_lut) value = sdp_look_up(sdp.lut, value, counts.lut);
    }
    if (sdp.compares()) return value.bits;
    const Fp16 result = float_cast<Fp16>(value);
    if (sdp.output_precision != arch::Precision::fp16) return to_int16(result);
    counts.saturated += result == Fp16::largest(result.negative());
    counts.nan_outputs += result.is_nan();
    return result.bits;
}

}  // namespace

std::int64_t mul_operand(const arch::SdpUnit& mul, bool in_ew, std::int16_t streamed) {
    if (!mul.from_memory) return mul.value;
    return in_ew && mul.convert ? saturate(convert(streamed, mul.converter), 32) : streamed;
}

std::int64_t alu_operand(const arch::SdpUnit& alu, bool in_ew, std::int16_t streamed) {
    const std::int64_t operand = mul_operand(alu, in_ew, streamed);
    return in_ew ? operand : shift_left_saturated(operand, alu.shift, 32);
}

std::int16_t sdp_element(const arch::Sdp& sdp, std::int32_t value, const ElementOperands& operands,
                         EngineCounts& counts) {
    return static_cast<std::int16_t>(sdp.precision == arch::Precision::fp16
                                         ? float_element(sdp, Fp32::from_bits(value), operands, counts)
                                         : integer_element(sdp, value, operands, counts));
}

}  // namespace dlavp::datapath
