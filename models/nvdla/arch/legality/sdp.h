#pragma once

#include "dlavp/models/nvdla/arch/legality/rule.h"
#include "dlavp/models/nvdla/arch/sdp_fields.h"

namespace dlavp::arch::legality {

constexpr bool takes_stream(const SdpStage& stage, const SdpUnit& unit) {
    return stage.enabled && unit.enabled && unit.from_memory;
}
constexpr bool takes_stream(const SdpStage& stage) {
    return takes_stream(stage, stage.alu) || takes_stream(stage, stage.mul);
}

constexpr bool stream_suits(const SdpStage& stage) {
    const bool alu = takes_stream(stage, stage.alu);
    const bool mul = takes_stream(stage, stage.mul);
    return stage.stream.use == (alu && mul ? OperandUse::both : alu ? OperandUse::alu : OperandUse::mul);
}

inline constexpr Rule sdp_rules[] = {
    {reg::sdp::PROC_PRECISION, no_such_precision,
     [](const Config& c, const Job& j) { return supports(c, j.sdp.precision); }},
    {reg::sdp::OUT_PRECISION, no_such_precision,
     [](const Config& c, const Job& j) { return supports(c, j.sdp.output_precision); }},
    {reg::sdp_rdma::IN_PRECISION, no_such_precision,
     [](const Config& c, const Job& j) { return !j.sdp_reads_memory() || supports(c, j.sdp.input_precision); }},
    {reg::sdp::EW_BYPASS, "this configuration has no element-wise stage, so it is skipped",
     [](const Config& c, const Job& j) { return c.sdp_ew || !(j.sdp.ew.enabled || j.sdp.ew.stream.enabled); },
     [](Job& j) { j.sdp.ew = {}; }},
    {reg::sdp::EW_LUT_BYPASS, "this configuration has no look-up table in SDP",
     [](const Config& c, const Job& j) { return c.sdp_lut || !j.sdp.ew.enabled || !j.sdp.ew.use_lut; }},
    {reg::sdp::WIDTH, cube_limits, [](const Config&, const Job& j) { return fits(reg::sdp::WIDTH, j.sdp.input.size); }},
    {reg::sdp::WIDTH, "SDP's input and output have one size, which after a convolution is that of its output",
     [](const Config&, const Job& j) {
         return j.sdp.input.size == j.sdp.output.size && (!j.has_conv() || j.sdp.input.size == j.conv.output);
     }},
    {reg::sdp::PROC_PRECISION, "after a convolution SDP works in its precision",
     [](const Config&, const Job& j) { return !j.has_conv() || j.sdp.precision == j.conv.precision; }},
    {reg::sdp::BATCH_NUMBER, "SDP has the batches of the convolution that feeds it, and one otherwise",
     [](const Config&, const Job& j) { return j.sdp.batches == (j.has_conv() ? j.conv.batches : 1); }},
    {reg::sdp::WINOGRAD, "SDP is in Winograd mode exactly when the convolution that feeds it is",
     [](const Config&, const Job& j) { return j.sdp.winograd == (j.has_conv() && j.conv.winograd); }},
    {reg::sdp::OUTPUT_DST, "SDP cannot feed PDP with batches, in Winograd mode or in equality mode",
     [](const Config&, const Job& j) {
         return !j.sdp_feeds_pdp() || !(j.sdp.batches > 1 || j.sdp.winograd || j.sdp.compares());
     }},
    {reg::sdp::CVT_SHIFT, "the converter shifts by at most 63 bits",
     [](const Config&, const Job& j) { return fits(reg::sdp::CVT_SHIFT, j.sdp.converter.shift); }},
    {reg::sdp::DST_LINE_STRIDE, lines_overlap,
     [](const Config& c, const Job& j) { return !j.sdp_writes_memory() || lines_apart(c, j.sdp.output); }},
    {reg::sdp::DST_BATCH_STRIDE, whole_atoms,
     [](const Config& c, const Job& j) { return j.sdp.batches == 1 || aligned(c, j.sdp.output.batch_stride); }},
};

inline constexpr auto sdp_input_rules =
    cube_rules<&Job::sdp, &Sdp::input>({reg::sdp_rdma::SRC_RAM_TYPE, reg::sdp_rdma::SRC_BASE_ADDR_LOW,
                                        reg::sdp_rdma::SRC_LINE_STRIDE, reg::sdp_rdma::SRC_SURFACE_STRIDE});
inline constexpr auto sdp_output_rules = cube_rules<&Job::sdp, &Sdp::output>(
    {reg::sdp::DST_RAM_TYPE, reg::sdp::DST_BASE_ADDR_LOW, reg::sdp::DST_LINE_STRIDE, reg::sdp::DST_SURFACE_STRIDE});

template <const StageFields& fields>
constexpr const SdpStage& stage_of(const Job& job) {
    return job.sdp.*fields.stage;
}

template <const StageFields& f>
inline constexpr Rule stage_rules[] = {
    {f.alu_op, "only the element-wise stage can test for equality",
     [](const Config&, const Job& j) {
         const SdpStage& s = stage_of<f>(j);
         return f.stage == &Sdp::ew || !s.enabled || !s.alu.enabled || s.alu_op != AluOp::equal;
     }},
    {f.mul_shift, "shifts must fit their fields: 6 bits for an ALU, 8 for a multiplier, 10 for EW's",
     [](const Config&, const Job& j) {
         return fits(reg::sdp::BS_ALU_SHIFT_VALUE, stage_of<f>(j).alu.shift) &&
                fits(f.mul_shift, stage_of<f>(j).mul.shift);
     }},
    {f.alu.value, "operands in registers must fit their fields: 16 bits in BS and BN",
     [](const Config&, const Job& j) {
         const SdpStage& s = stage_of<f>(j);
         return j.sdp.precision == Precision::fp16 ||
                (fits_signed(f.alu.value, s.alu.value) && fits_signed(f.mul.value, s.mul.value));
     }},
    {f.stream.disable, "a stage that takes operands from memory needs its DMA enabled",
     [](const Config&, const Job& j) { return !takes_stream(stage_of<f>(j)) || stage_of<f>(j).stream.enabled; }},
    {f.stream.disable, "a DMA whose stage takes no operands from memory should be disabled",
     [](const Config&, const Job& j) { return takes_stream(stage_of<f>(j)) || !stage_of<f>(j).stream.enabled; },
     [](Job& j) { (j.sdp.*f.stage).stream = {}; }},
};

template <const StageFields& f>
inline constexpr Rule stream_rules[] = {
    {f.stream.use,
     "a DMA must serve exactly the units that take operands from memory: multiplier (0), ALU (1) or both (2)",
     [](const Config&, const Job& j) { return stream_suits(stage_of<f>(j)); }},
    {f.stream.two_bytes, "operands have one or two bytes",
     [](const Config&, const Job& j) { return fits(f.stream.two_bytes, stage_of<f>(j).stream.operand_bytes - 1); }},
    {f.stream.ram, no_sram, [](const Config& c, const Job& j) { return reaches(c, stage_of<f>(j).stream.at.ram); }},
    {f.stream.address_low, whole_atoms,
     [](const Config& c, const Job& j) { return aligned(c, stage_of<f>(j).stream.at.address); }},
    {f.stream.line_stride, whole_atoms,
     [](const Config& c, const Job& j) {
         return !stage_of<f>(j).stream.per_element || aligned(c, stage_of<f>(j).stream.line_stride);
     }},
    {f.stream.surface_stride, whole_atoms,
     [](const Config& c, const Job& j) {
         return !stage_of<f>(j).stream.per_element || aligned(c, stage_of<f>(j).stream.surface_stride);
     }},
};

}  // namespace dlavp::arch::legality
