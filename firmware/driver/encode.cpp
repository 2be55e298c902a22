#include "dlavp/firmware/driver/encode.h"

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/models/nvdla/arch/sdp_fields.h"

namespace dlavp::driver {
namespace {

namespace reg = arch::reg;

constexpr uint32_t high_word(uint64_t address) { return address >> 32; }

void encode_fetched_image(const arch::Image& image, Settings& s) {
    using namespace reg::cdma;
    s.add(PIXEL_X_OFFSET(image.x_offset), MEAN_FORMAT(image.subtract_mean));
    if (image.subtract_mean) {
        s.add(MEAN_RY(image.mean[0]) | MEAN_GU(image.mean[1]), MEAN_BV(image.mean[2]) | MEAN_AX(image.mean[3]));
    }
    if (arch::pixel_layout(image.format).plane_bytes[1] == 0) return;
    s.add(DATAIN_ADDR_HIGH_1(high_word(image.uv_address)), DATAIN_ADDR_LOW_1(image.uv_address),
          UV_LINE_STRIDE(image.uv_line_stride));
}

void encode_fetched_weights(const arch::Convolution& conv, Settings& s) {
    using namespace reg::cdma;
    const arch::Weights& weights = conv.weights;
    const arch::Size kernel = weights.kernel;
    s.add(WEIGHT_FORMAT(weights.compressed),
          BYTE_PER_KERNEL(kernel.width * kernel.height * kernel.channels * arch::element_bytes(conv.precision)),
          WEIGHT_KERNEL(weights.kernels), WEIGHT_RAM_TYPE(weights.at.ram),
          WEIGHT_ADDR_HIGH(high_word(weights.at.address)), WEIGHT_ADDR_LOW(weights.at.address),
          WEIGHT_BYTES(weights.bytes));
    if (!weights.compressed) return;
    s.add(WGS_ADDR_HIGH(high_word(weights.group_sizes_address)), WGS_ADDR_LOW(weights.group_sizes_address),
          WMB_ADDR_HIGH(high_word(weights.mask_address)), WMB_ADDR_LOW(weights.mask_address),
          WMB_BYTES(weights.mask_bytes));
}

void encode_cdma(const arch::Convolution& conv, arch::Size extended, Settings& s) {
    using namespace reg::cdma;
    const arch::BufferUse& buffer = conv.buffer;
    const arch::Cube& input = conv.input;
    const arch::Padding pad = conv.padding;
    s.add(CONV_MODE(conv.winograd) | IN_PRECISION(conv.input_precision) | PROC_PRECISION(conv.precision) |
              DATA_REUSE(buffer.reuse_data) | WEIGHT_REUSE(buffer.reuse_weights) | SKIP_DATA_RLS(buffer.keep_data) |
              SKIP_WEIGHT_RLS(buffer.keep_weights),
          DATAIN_FORMAT(conv.from_image) | PIXEL_FORMAT(conv.image.format) |
              PIXEL_SIGN_OVERRIDE(conv.image.signed_pixels),
          DATAIN_WIDTH(input.size.width) | DATAIN_HEIGHT(input.size.height), DATAIN_CHANNEL(input.size.channels),
          DATAIN_WIDTH_EXT(extended.width) | DATAIN_HEIGHT_EXT(extended.height), DATAIN_RAM_TYPE(input.at.ram),
          DATAIN_ADDR_HIGH_0(high_word(input.at.address)), DATAIN_ADDR_LOW_0(input.at.address),
          LINE_STRIDE(input.line_stride), SURF_STRIDE(input.surface_stride),
          LINE_PACKED(conv.line_packed) | SURF_PACKED(conv.surface_packed), BATCHES(conv.batches),
          ENTRIES(buffer.entries_per_slice), GRAINS(buffer.fetch_grain),
          CONV_X_STRIDE(conv.stride.x) | CONV_Y_STRIDE(conv.stride.y),
          PAD_LEFT(pad.left) | PAD_RIGHT(pad.right) | PAD_TOP(pad.top) | PAD_BOTTOM(pad.bottom),
          PAD_VALUE(conv.fetch_pad_value), DATA_BANK(buffer.data_banks) | WEIGHT_BANK(buffer.weight_banks),
          CVT_EN(conv.convert_input) | CVT_TRUNCATE(conv.converter.shift));
    if (conv.convert_input) s.add(CVT_OFFSET(conv.converter.offset), CVT_SCALE(conv.converter.scale));
    if (conv.batches > 1) s.add(BATCH_STRIDE(input.batch_stride));
    if (conv.input_precision == arch::Precision::fp16) s.add(NAN_TO_ZERO(conv.nan_to_zero));
    if (conv.from_image) {
        encode_fetched_image(conv.image, s);
    } else {
        s.add(MEAN_FORMAT(false));
    }
    encode_fetched_weights(conv, s);
}

void encode_csc(const arch::Convolution& conv, arch::Size extended, Settings& s) {
    using namespace reg::csc;
    const arch::BufferUse& buffer = conv.buffer;
    const arch::Weights& weights = conv.weights;
    arch::Size kernel = weights.kernel;
    if (conv.from_image) kernel = {1, kernel.height, kernel.width * kernel.channels};
    // In Winograd mode CDMA has already padded the input and folded the stride into its channels.
    const arch::Pair stride = conv.winograd ? arch::Pair{} : conv.stride;
    const arch::Padding pad = conv.winograd ? arch::Padding{} : conv.padding;
    s.add(CONV_MODE(conv.winograd) | IN_PRECISION(conv.precision) | PROC_PRECISION(conv.precision) |
              DATA_REUSE(buffer.reuse_data) | WEIGHT_REUSE(buffer.reuse_weights) | SKIP_DATA_RLS(buffer.keep_data) |
              SKIP_WEIGHT_RLS(buffer.keep_weights),
          DATAIN_FORMAT(conv.from_image), DATAIN_WIDTH_EXT(extended.width) | DATAIN_HEIGHT_EXT(extended.height),
          DATAIN_CHANNEL_EXT(extended.channels), BATCHES(conv.batches), Y_EXTENSION(conv.image.y_extension / 2),
          ENTRIES(buffer.entries_per_slice), WEIGHT_FORMAT(weights.compressed),
          WEIGHT_WIDTH_EXT(kernel.width) | WEIGHT_HEIGHT_EXT(kernel.height),
          WEIGHT_CHANNEL_EXT(kernel.channels) | WEIGHT_KERNEL(weights.kernels), WEIGHT_BYTES(weights.bytes),
          DATAOUT_WIDTH(conv.output.width) | DATAOUT_HEIGHT(conv.output.height), DATAOUT_CHANNEL(conv.output.channels),
          ATOMICS(conv.output.width * conv.output.height), RLS_SLICES(buffer.release_slices),
          CONV_X_STRIDE_EXT(stride.x) | CONV_Y_STRIDE_EXT(stride.y),
          X_DILATION_EXT(conv.dilation.x) | Y_DILATION_EXT(conv.dilation.y), PAD_LEFT(pad.left) | PAD_TOP(pad.top),
          PAD_VALUE(conv.pad_value), DATA_BANK(buffer.data_banks) | WEIGHT_BANK(buffer.weight_banks));
    if (weights.compressed) s.add(WMB_BYTES(weights.mask_bytes));
    if (conv.winograd) s.add(PRA_TRUNCATE(conv.winograd_shift));
}

void encode_cacc(const arch::Convolution& conv, const arch::Cube& output, Settings& s) {
    using namespace reg::cacc;
    const bool one_position = conv.output.positions() == 1;
    s.add(CONV_MODE(conv.winograd) | PROC_PRECISION(conv.precision),
          DATAOUT_WIDTH(conv.output.width) | DATAOUT_HEIGHT(conv.output.height), DATAOUT_CHANNEL(conv.output.channels),
          BATCHES(conv.batches), LINE_STRIDE(output.line_stride), SURF_STRIDE(output.surface_stride),
          LINE_PACKED(one_position) | SURF_PACKED(one_position), CLIP_TRUNCATE(conv.clip_shift));
    if (conv.batches > 1) s.add(DATAOUT_ADDR(output.at.address));
}

// The functions that take a stage's fields are inlined, so that shifts and masks are constants.
[[gnu::always_inline]] inline void encode_stream(const arch::Sdp& sdp, const arch::StageFields& fields, Settings& s) {
    const arch::OperandStream& stream = (sdp.*fields.stage).stream;
    const arch::StreamFields& f = fields.stream;
    if (!stream.enabled) return s.add(f.disable(true));
    s.add(f.use(stream.use) | f.two_bytes(stream.operand_bytes == 2) | f.per_element(stream.per_element) |
              f.ram(stream.at.ram),
          f.address_low(stream.at.address), f.address_high(high_word(stream.at.address)));
    if (stream.per_element || sdp.input.size.positions() == 1) {
        s.add(f.line_stride(stream.line_stride), f.surface_stride(stream.surface_stride));
    }
    if (sdp.batches > 1) s.add(f.batch_stride(stream.batch_stride));
}

void encode_sdp_reader(const arch::Sdp& sdp, bool fed, Settings& s) {
    using namespace reg::sdp_rdma;
    const arch::Cube& input = sdp.input;
    s.add(FLYING_MODE(fed) | WINOGRAD(sdp.winograd) | IN_PRECISION(sdp.input_precision) |
              PROC_PRECISION(sdp.precision) | OUT_PRECISION(sdp.output_precision) | BATCH_NUMBER(sdp.batches),
          WIDTH(input.size.width), HEIGHT(input.size.height), CHANNEL(input.size.channels));
    if (!fed) {
        s.add(SRC_BASE_ADDR_LOW(input.at.address), SRC_BASE_ADDR_HIGH(high_word(input.at.address)),
              SRC_LINE_STRIDE(input.line_stride), SRC_SURFACE_STRIDE(input.surface_stride), SRC_RAM_TYPE(input.at.ram));
    }
    encode_stream(sdp, arch::bs_fields, s);
    encode_stream(sdp, arch::bn_fields, s);
    encode_stream(sdp, arch::ew_fields, s);
}

/// Also the operands that come from registers. `last_step` is the bypass of the ReLU or the table.
[[gnu::always_inline]] inline void encode_stage_switches(const arch::SdpStage& stage, const arch::StageFields& f,
                                                         arch::RegisterValue last_step, Settings& s) {
    s.add(f.bypass(!stage.enabled) | f.alu.bypass(!stage.alu.enabled) | f.alu_op(stage.alu_op) |
          f.mul.bypass(!stage.mul.enabled) | f.prelu(stage.prelu) | last_step);
    if (stage.alu.enabled && !stage.alu.from_memory) s.add(f.alu.value(stage.alu.value));
    if (stage.mul.enabled && !stage.mul.from_memory) s.add(f.mul.value(stage.mul.value));
}

[[gnu::always_inline]] inline void encode_plain_stage(const arch::SdpStage& stage, const arch::StageFields& f,
                                                      arch::Field alu_shift, arch::Field relu_bypass, Settings& s) {
    encode_stage_switches(stage, f, relu_bypass(!stage.relu), s);
    if (!stage.enabled) return;
    s.add(f.alu.from_memory(stage.alu.from_memory) | alu_shift(stage.alu.shift),
          f.mul.from_memory(stage.mul.from_memory) | f.mul_shift(stage.mul.shift));
}

void encode_element_wise(const arch::SdpStage& ew, Settings& s) {
    using namespace reg::sdp;
    encode_stage_switches(ew, arch::ew_fields, EW_LUT_BYPASS(!ew.use_lut), s);
    if (!ew.enabled) return;
    s.add(EW_ALU_SRC(ew.alu.from_memory) | EW_ALU_CVT_BYPASS(!ew.alu.convert),
          EW_MUL_SRC(ew.mul.from_memory) | EW_MUL_CVT_BYPASS(!ew.mul.convert), EW_TRUNCATE(ew.mul.shift));
    if (const arch::Converter& c = ew.alu.converter; ew.alu.convert) {
        s.add(EW_ALU_CVT_OFFSET(c.offset), EW_ALU_CVT_SCALE(c.scale), EW_ALU_CVT_TRUNCATE(c.shift));
    }
    if (const arch::Converter& c = ew.mul.converter; ew.mul.convert) {
        s.add(EW_MUL_CVT_OFFSET(c.offset), EW_MUL_CVT_SCALE(c.scale), EW_MUL_CVT_TRUNCATE(c.shift));
    }
}

/// The width of a strip that does not exist is 0, and its field holds 0 too.
arch::RegisterValue strip_widths(arch::StripWidths w, arch::Field first, arch::Field middle, arch::Field last) {
    const auto or_one = [](uint32_t width) { return width == 0 ? 1 : width; };
    return first(or_one(w.first)) | middle(or_one(w.middle)) | last(or_one(w.last));
}

void encode_pdp_reader(const arch::Pdp& pdp, Settings& s) {
    using namespace reg::pdp_rdma;
    const arch::Cube& input = pdp.input;
    s.add(CUBE_IN_WIDTH(input.size.width), CUBE_IN_HEIGHT(input.size.height), CUBE_IN_CHANNEL(input.size.channels),
          FLYING_MODE(true), SRC_BASE_ADDR_LOW(input.at.address), SRC_BASE_ADDR_HIGH(high_word(input.at.address)),
          SRC_LINE_STRIDE(input.line_stride), SRC_SURFACE_STRIDE(input.surface_stride), SRC_RAM_TYPE(input.at.ram),
          INPUT_DATA(pdp.precision), SPLIT_NUM(pdp.strips),
          KERNEL_WIDTH(pdp.kernel.x) | KERNEL_STRIDE_WIDTH(pdp.stride.x), PAD_WIDTH(pdp.padding.left),
          strip_widths(pdp.input_widths, PARTIAL_WIDTH_IN_FIRST, PARTIAL_WIDTH_IN_MID, PARTIAL_WIDTH_IN_LAST));
}

void encode_lut_entries(arch::Unit unit, arch::LutTableId table, const int16_t* entries, uint32_t count, Settings& s) {
    using namespace reg::sdp;
    constexpr bool writing = true;
    s.add(arch::in_unit(unit, LUT_TABLE_ID)(table) | LUT_ACCESS_TYPE(writing));
    const arch::Field data = arch::in_unit(unit, LUT_DATA);
    for (uint32_t i = 0; i < count; ++i) s.add(data(entries[i]));
}

}  // namespace

bool holds_constants(arch::Register r) {
    const auto within = [&](arch::Field first, arch::Field last) {
        return r.unit == first.reg.unit && r.offset >= first.reg.offset && r.offset <= last.reg.offset;
    };
    return within(reg::sdp::BS_RELU_BYPASS, reg::sdp::EW_TRUNCATE) ||
           within(reg::sdp::CVT_OFFSET, reg::sdp::CVT_SHIFT) || within(reg::cdma::PAD_VALUE, reg::cdma::PAD_VALUE) ||
           within(reg::csc::PAD_VALUE, reg::csc::PAD_VALUE) || within(reg::pdp::PAD_VALUE_1X, reg::pdp::PAD_VALUE_7X) ||
           r == reg::pdp::D_DEPTHWISE_CFG || within(reg::cdp::DATIN_OFFSET, reg::cdp::DATOUT_SHIFTER);
}

void encode(const arch::Config& config, const arch::Convolution& conv, Settings& settings, const arch::Cube* output) {
    const arch::Size extended = conv.winograd ? conv.extended_input : conv.input.size;
    encode_cacc(conv, output != nullptr ? *output : arch::packed_cube(config, conv.precision, conv.output), settings);
    settings.add(reg::cmac_a::CONV_MODE(conv.winograd) | reg::cmac_a::PROC_PRECISION(conv.precision),
                 reg::cmac_b::CONV_MODE(conv.winograd) | reg::cmac_b::PROC_PRECISION(conv.precision));
    encode_csc(conv, extended, settings);
    if (has_any_packing(config)) settings.add(reg::csc::WEIGHT_PACKING(conv.weights.packing));
    encode_cdma(conv, extended, settings);
}

void encode(const arch::Sdp& sdp, Joints joints, Settings& s) {
    using namespace reg::sdp;
    if (needs_reader(sdp, joints)) encode_sdp_reader(sdp, joints.fed, s);
    const arch::Cube& output = sdp.output;
    s.add(WIDTH(output.size.width), HEIGHT(output.size.height), CHANNEL(output.size.channels),
          FLYING_MODE(joints.fed) | OUTPUT_DST(joints.feeds) | WINOGRAD(sdp.winograd) | NAN_TO_ZERO(sdp.nan_to_zero) |
              BATCH_NUMBER(sdp.batches),
          PROC_PRECISION(sdp.precision) | OUT_PRECISION(sdp.output_precision), CVT_OFFSET(sdp.converter.offset),
          CVT_SCALE(sdp.converter.scale), CVT_SHIFT(sdp.converter.shift),
          PERF_LUT_EN(sdp.count_events) | PERF_SAT_EN(sdp.count_events) | PERF_NAN_INF_COUNT_EN(sdp.count_events));
    if (!joints.feeds) {
        s.add(DST_BASE_ADDR_LOW(output.at.address), DST_BASE_ADDR_HIGH(high_word(output.at.address)),
              DST_LINE_STRIDE(output.line_stride), DST_SURFACE_STRIDE(output.surface_stride),
              DST_RAM_TYPE(output.at.ram));
    }
    if (sdp.batches > 1) s.add(DST_BATCH_STRIDE(output.batch_stride));
    encode_plain_stage(sdp.bs, arch::bs_fields, BS_ALU_SHIFT_VALUE, BS_RELU_BYPASS, s);
    encode_plain_stage(sdp.bn, arch::bn_fields, BN_ALU_SHIFT_VALUE, BN_RELU_BYPASS, s);
    encode_element_wise(sdp.ew, s);
}

void encode(const arch::Pdp& pdp, Joints joints, Settings& s) {
    using namespace reg::pdp;
    if (!joints.fed) encode_pdp_reader(pdp, s);
    const arch::Cube& input = pdp.input;
    const arch::Cube& output = pdp.output;
    const arch::Padding pad = pdp.padding;
    const int32_t* values = pdp.pad_values;
    // PDP's FLYING_MODE is set when the data is not flying.
    s.add(CUBE_IN_WIDTH(input.size.width), CUBE_IN_HEIGHT(input.size.height), CUBE_IN_CHANNEL(input.size.channels),
          CUBE_OUT_WIDTH(output.size.width), CUBE_OUT_HEIGHT(output.size.height),
          CUBE_OUT_CHANNEL(output.size.channels),
          POOLING_METHOD(pdp.method) | FLYING_MODE(!joints.fed) | SPLIT_NUM(pdp.strips),
          strip_widths(pdp.input_widths, PARTIAL_WIDTH_IN_FIRST, PARTIAL_WIDTH_IN_MID, PARTIAL_WIDTH_IN_LAST),
          strip_widths(pdp.output_widths, PARTIAL_WIDTH_OUT_FIRST, PARTIAL_WIDTH_OUT_MID, PARTIAL_WIDTH_OUT_LAST),
          KERNEL_WIDTH(pdp.kernel.x) | KERNEL_HEIGHT(pdp.kernel.y) | KERNEL_STRIDE_WIDTH(pdp.stride.x) |
              KERNEL_STRIDE_HEIGHT(pdp.stride.y),
          PAD_LEFT(pad.left) | PAD_TOP(pad.top) | PAD_RIGHT(pad.right) | PAD_BOTTOM(pad.bottom),
          DST_BASE_ADDR_LOW(output.at.address), DST_BASE_ADDR_HIGH(high_word(output.at.address)),
          DST_LINE_STRIDE(output.line_stride), DST_SURFACE_STRIDE(output.surface_stride), DST_RAM_TYPE(output.at.ram),
          INPUT_DATA(pdp.precision));
    if (!joints.fed) s.add(SRC_LINE_STRIDE(input.line_stride), SRC_SURFACE_STRIDE(input.surface_stride));
    if (pdp.precision == arch::Precision::fp16) s.add(NAN_TO_ZERO(pdp.nan_to_zero));
    if (const arch::Depthwise& engine = pdp.depthwise; pdp.is_depthwise()) {
        s.add(OUT_OFFSET(engine.offset) | OUT_LOWEST(engine.lowest) | OUT_HIGHEST(engine.highest) |
                  FILTER_RAM_TYPE(engine.filters.ram),
              FILTER_ADDR_LOW(engine.filters.address), FILTER_ADDR_HIGH(high_word(engine.filters.address)),
              PAD_VALUE_1X(values[0]));
    }
    if (pdp.method != arch::PoolMethod::average) return;
    s.add(RECIP_KERNEL_WIDTH(pdp.reciprocal.x), RECIP_KERNEL_HEIGHT(pdp.reciprocal.y), PAD_VALUE_1X(values[0]),
          PAD_VALUE_2X(values[1]), PAD_VALUE_3X(values[2]), PAD_VALUE_4X(values[3]), PAD_VALUE_5X(values[4]),
          PAD_VALUE_6X(values[5]), PAD_VALUE_7X(values[6]));
}

void encode(const arch::Cdp& cdp, Settings& s) {
    using namespace reg::cdp_rdma;
    using namespace reg::cdp;
    const arch::Cube& input = cdp.input;
    const arch::Cube& output = cdp.output;
    const arch::Converter& in = cdp.input_converter;
    const arch::Converter& out = cdp.output_converter;
    s.add(WIDTH(input.size.width), HEIGHT(input.size.height), CHANNEL(input.size.channels),
          SRC_BASE_ADDR_LOW(input.at.address), SRC_BASE_ADDR_HIGH(high_word(input.at.address)),
          SRC_LINE_STRIDE(input.line_stride), SRC_SURFACE_STRIDE(input.surface_stride), SRC_RAM_TYPE(input.at.ram),
          INPUT_DATA(cdp.precision));
    s.add(SQSUM_BYPASS(!cdp.sum_squares) | MUL_BYPASS(!cdp.multiply), DST_BASE_ADDR_LOW(output.at.address),
          DST_BASE_ADDR_HIGH(high_word(output.at.address)), DST_LINE_STRIDE(output.line_stride),
          DST_SURFACE_STRIDE(output.surface_stride), DST_RAM_TYPE(output.at.ram), INPUT_DATA_TYPE(cdp.precision),
          NAN_TO_ZERO(cdp.nan_to_zero), NORMALZ_LEN((cdp.window - 3) / 2), DATIN_OFFSET(in.offset),
          DATIN_SCALE(in.scale), DATIN_SHIFTER(in.shift), DATOUT_OFFSET(out.offset), DATOUT_SCALE(out.scale),
          DATOUT_SHIFTER(out.shift));
}

void encode(const arch::Rubik& rubik, Settings& s) {
    using namespace reg::rubik;
    const arch::Cube& input = rubik.input;
    const arch::Cube& output = rubik.output;
    s.add(RUBIK_MODE(rubik.mode) | IN_PRECISION(rubik.precision), DATAIN_RAM_TYPE(input.at.ram),
          DATAIN_WIDTH(input.size.width) | DATAIN_HEIGHT(input.size.height), DATAIN_CHANNEL(input.size.channels),
          DAIN_ADDR_HIGH(high_word(input.at.address)), DAIN_ADDR_LOW(input.at.address),
          DAIN_LINE_STRIDE(input.line_stride), DAIN_SURF_STRIDE(input.surface_stride),
          DAIN_PLANAR_STRIDE(rubik.input_plane_stride), DATAOUT_RAM_TYPE(output.at.ram),
          DATAOUT_CHANNEL(output.size.channels), DAOUT_ADDR_HIGH(high_word(output.at.address)),
          DAOUT_ADDR_LOW(output.at.address), DAOUT_LINE_STRIDE(output.line_stride),
          DAOUT_SURF_STRIDE(output.surface_stride), DAOUT_PLANAR_STRIDE(rubik.output_plane_stride),
          CONTRACT_STRIDE_0(rubik.contract_stride_0), CONTRACT_STRIDE_1(rubik.contract_stride_1),
          DECONV_X_STRIDE(rubik.stride.x) | DECONV_Y_STRIDE(rubik.stride.y));
}

void encode(const arch::Bdma& bdma, Settings& s) {
    using namespace reg::bdma;
    for (uint32_t i = 0; i < bdma.count; ++i) {
        const arch::BdmaTransfer& transfer = bdma.transfers[i];
        const arch::BdmaSide& from = transfer.source;
        const arch::BdmaSide& to = transfer.destination;
        s.add(SRC_ADDR_LOW(from.at.address), SRC_ADDR_HIGH(high_word(from.at.address)), DST_ADDR_LOW(to.at.address),
              DST_ADDR_HIGH(high_word(to.at.address)), LINE_ATOMS(transfer.line_bytes / arch::nv_full.memory_atom),
              SRC_RAM_TYPE(from.at.ram) | DST_RAM_TYPE(to.at.ram), LINES(transfer.lines),
              SRC_LINE_STRIDE(from.line_stride), DST_LINE_STRIDE(to.line_stride), SURFACES(transfer.surfaces),
              SRC_SURF_STRIDE(from.surface_stride), DST_SURF_STRIDE(to.surface_stride), EN(true));
    }
}

void encode(const arch::Lut& lut, arch::Unit unit, Settings& s) {
    encode_lut_entries(unit, arch::LutTableId::le, lut.le_table, arch::Lut::le_entries, s);
    encode_lut_entries(unit, arch::LutTableId::lo, lut.lo_table, arch::Lut::lo_entries, s);
    // The fields lie alike in both units, and CDP's wider ends move its later registers.
    using namespace reg::sdp;
    const bool cdp = unit == arch::Unit::cdp;
    const auto at = [&](arch::Register in_cdp, arch::RegisterValue value) {
        return arch::RegisterValue{cdp ? in_cdp : value.reg, value.bits};
    };
    const arch::LutRange& le = lut.le;
    const arch::LutRange& lo = lut.lo;
    s.add(at(reg::cdp::S_LUT_CFG, LUT_LE_FUNCTION(lut.le_is_linear) | LUT_UFLOW_PRIORITY(lut.underflow_priority) |
                                      LUT_OFLOW_PRIORITY(lut.overflow_priority) |
                                      LUT_HYBRID_PRIORITY(lut.hybrid_priority)),
          at(reg::cdp::S_LUT_INFO, LUT_LE_INDEX_OFFSET(lut.le_index_offset) | LUT_LE_INDEX_SELECT(le.index_select) |
                                       LUT_LO_INDEX_SELECT(lo.index_select)),
          at(reg::cdp::S_LUT_LE_START_LOW, LUT_LE_START(le.start)), at(reg::cdp::S_LUT_LE_END_LOW, LUT_LE_END(le.end)),
          at(reg::cdp::S_LUT_LO_START_LOW, LUT_LO_START(lo.start)), at(reg::cdp::S_LUT_LO_END_LOW, LUT_LO_END(lo.end)),
          at(reg::cdp::S_LUT_LE_SLOPE_SCALE,
             LUT_LE_SLOPE_UFLOW_SCALE(le.underflow.scale) | LUT_LE_SLOPE_OFLOW_SCALE(le.overflow.scale)),
          at(reg::cdp::S_LUT_LE_SLOPE_SHIFT,
             LUT_LE_SLOPE_UFLOW_SHIFT(le.underflow.shift) | LUT_LE_SLOPE_OFLOW_SHIFT(le.overflow.shift)),
          at(reg::cdp::S_LUT_LO_SLOPE_SCALE,
             LUT_LO_SLOPE_UFLOW_SCALE(lo.underflow.scale) | LUT_LO_SLOPE_OFLOW_SCALE(lo.overflow.scale)),
          at(reg::cdp::S_LUT_LO_SLOPE_SHIFT,
             LUT_LO_SLOPE_UFLOW_SHIFT(lo.underflow.shift) | LUT_LO_SLOPE_OFLOW_SHIFT(lo.overflow.shift)));
    if (!cdp) return;
    s.add(reg::cdp::LUT_LE_START_HIGH(le.start >> 32), reg::cdp::LUT_LE_END_HIGH(le.end >> 32),
          reg::cdp::LUT_LO_START_HIGH(lo.start >> 32), reg::cdp::LUT_LO_END_HIGH(lo.end >> 32));
}

}  // namespace dlavp::driver
