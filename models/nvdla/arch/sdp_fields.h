#pragma once

#include "dlavp/models/nvdla/arch/operation/sdp.h"
#include "dlavp/models/nvdla/arch/registers.h"

// The fields that SDP's three stages have alike, so that one piece of code serves all three.

namespace dlavp::arch {

struct StreamFields {
    Field disable{};
    Field use{};
    Field two_bytes{};
    Field per_element{};
    Field ram{};
    Field address_low{};
    Field address_high{};
    Field line_stride{};
    Field surface_stride{};
    Field batch_stride{};
};

struct SdpUnitFields {
    Field bypass{};
    Field from_memory{};
    Field value{};
};

struct StageFields {
    SdpStage Sdp::*stage = nullptr;
    Field bypass{};
    Field alu_op{};
    Field prelu{};
    Field mul_shift{};
    SdpUnitFields alu{};
    SdpUnitFields mul{};
    StreamFields stream{};
};

#define DLAVP_STAGE_FIELDS(member, X, DMA, MUL_SHIFT)                                                                 \
    StageFields {                                                                                                     \
        &Sdp::member, reg::sdp::X##_BYPASS, reg::sdp::X##_ALU_ALGO, reg::sdp::X##_MUL_PRELU, reg::sdp::MUL_SHIFT,     \
            {reg::sdp::X##_ALU_BYPASS, reg::sdp::X##_ALU_SRC, reg::sdp::X##_ALU_OPERAND},                             \
            {reg::sdp::X##_MUL_BYPASS, reg::sdp::X##_MUL_SRC, reg::sdp::X##_MUL_OPERAND}, {                           \
            reg::sdp_rdma::DMA##_DISABLE, reg::sdp_rdma::DMA##_DATA_USE, reg::sdp_rdma::DMA##_DATA_SIZE,              \
                reg::sdp_rdma::DMA##_DATA_MODE, reg::sdp_rdma::DMA##_RAM_TYPE, reg::sdp_rdma::X##_BASE_ADDR_LOW,      \
                reg::sdp_rdma::X##_BASE_ADDR_HIGH, reg::sdp_rdma::X##_LINE_STRIDE, reg::sdp_rdma::X##_SURFACE_STRIDE, \
                reg::sdp_rdma::X##_BATCH_STRIDE                                                                       \
        }                                                                                                             \
    }
inline constexpr StageFields bs_fields = DLAVP_STAGE_FIELDS(bs, BS, BRDMA, BS_MUL_SHIFT_VALUE);
inline constexpr StageFields bn_fields = DLAVP_STAGE_FIELDS(bn, BN, NRDMA, BN_MUL_SHIFT_VALUE);
inline constexpr StageFields ew_fields = DLAVP_STAGE_FIELDS(ew, EW, ERDMA, EW_TRUNCATE);
#undef DLAVP_STAGE_FIELDS

}  // namespace dlavp::arch
