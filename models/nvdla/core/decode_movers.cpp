#include "dlavp/models/nvdla/core/decode.h"

namespace dlavp::core {

arch::Rubik decode_rubik(const arch::Config& config, const Programming& registers) {
    namespace rubik = arch::reg::rubik;
    const FieldReader r{config, registers};
    arch::Rubik op{.mode = r.as<arch::RubikMode>(rubik::RUBIK_MODE),
                   .precision = r.as<arch::Precision>(rubik::IN_PRECISION),
                   .input = {r.location(rubik::DATAIN_RAM_TYPE, rubik::DAIN_ADDR_LOW, rubik::DAIN_ADDR_HIGH),
                             r.size(rubik::DATAIN_WIDTH, rubik::DATAIN_HEIGHT, rubik::DATAIN_CHANNEL),
                             r(rubik::DAIN_LINE_STRIDE), r(rubik::DAIN_SURF_STRIDE)},
                   .input_plane_stride = r(rubik::DAIN_PLANAR_STRIDE),
                   .output_plane_stride = r(rubik::DAOUT_PLANAR_STRIDE)};
    if (op.mode == arch::RubikMode::contract) {
        op.stride = r.pair(rubik::DECONV_X_STRIDE, rubik::DECONV_Y_STRIDE);
        op.contract_stride_0 = r(rubik::CONTRACT_STRIDE_0);
        op.contract_stride_1 = r(rubik::CONTRACT_STRIDE_1);
    }
    op.output = {r.location(rubik::DATAOUT_RAM_TYPE, rubik::DAOUT_ADDR_LOW, rubik::DAOUT_ADDR_HIGH),
                 {op.input.size.width * op.stride.x, op.input.size.height * op.stride.y, r(rubik::DATAOUT_CHANNEL)},
                 r(rubik::DAOUT_LINE_STRIDE),
                 r(rubik::DAOUT_SURF_STRIDE)};
    return op;
}

arch::BdmaTransfer decode_bdma(const arch::Config& config, const Programming& registers) {
    namespace bdma = arch::reg::bdma;
    const FieldReader r{config, registers};
    return {.source = {r.location(bdma::SRC_RAM_TYPE, bdma::SRC_ADDR_LOW, bdma::SRC_ADDR_HIGH),
                       r(bdma::SRC_LINE_STRIDE), r(bdma::SRC_SURF_STRIDE)},
            .destination = {r.location(bdma::DST_RAM_TYPE, bdma::DST_ADDR_LOW, bdma::DST_ADDR_HIGH),
                            r(bdma::DST_LINE_STRIDE), r(bdma::DST_SURF_STRIDE)},
            .line_bytes = r(bdma::LINE_ATOMS) * config.memory_atom,
            .lines = r(bdma::LINES),
            .surfaces = r(bdma::SURFACES)};
}

}  // namespace dlavp::core
