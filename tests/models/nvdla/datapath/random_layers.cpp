#include "random_layers.h"

#include <bit>

namespace dlavp::testing {

using namespace arch;

RandomLayer::RandomLayer(const Config& config, Precision precision, std::uint32_t seed)
    : config_(config), precision_(precision), random_(seed), with_nans_(one_in(6)) {}

std::int32_t RandomLayer::signed_value(unsigned bits) {
    const std::int64_t limit = std::int64_t{1} << (bits - 1);
    const std::int64_t power = std::int64_t{1} << between(0, bits - 1);
    const std::int64_t choices[] = {-limit, limit - 1, power - 1, -power,
                                    static_cast<std::int64_t>(random_() % (2 * power)) - power};
    return static_cast<std::int32_t>(choices[std::min(between(0, 11), 4U)]);
}

std::int16_t RandomLayer::element(bool operand) {
    if (precision_ != Precision::fp16) {
        return static_cast<std::int16_t>(signed_value(operand ? 16 : 8 * element_bytes(precision_)));
    }
    const std::uint32_t sign = between(0, 1) << 15;
    if (one_in(6)) return static_cast<std::int16_t>(sign);
    if (with_nans_ && one_in(300)) return static_cast<std::int16_t>(sign | 0x7c00 | between(0, 3));
    const std::uint32_t exponent = one_in(200) ? between(0, 30) : between(8, 16);
    return static_cast<std::int16_t>(sign | exponent << 10 | between(0, 1023));
}

Location RandomLayer::allocate(std::uint64_t bytes) {
    const std::size_t start = memory.bytes.size();
    memory.bytes.resize(start + align_up(bytes, 256));
    const std::uint32_t step = element_bytes(precision_);
    std::uint8_t* const data = memory.bytes.data();
    for (std::size_t i = start; i < memory.bytes.size(); i += step) {
        // Beyond the first few thousand, elements repeat with a prime period, which keeps unoptimised tests quick.
        const std::size_t period = 2003 * step;
        const int value = i - start < period ? element() : data[i - period] | data[i - period + 1] << 8;
        data[i] = static_cast<std::uint8_t>(value);
        if (step == 2) data[i + 1] = static_cast<std::uint8_t>(value >> 8);
    }
    return {Ram::dram, start};
}

Cube RandomLayer::cube(Size size, std::uint32_t batches, std::uint32_t atom_bytes) {
    if (atom_bytes == 0) atom_bytes = config_.memory_atom;
    const auto gap = [&] { return size.positions() > 1 && one_in(3) ? atom_bytes : 0; };
    Cube cube{.size = size, .line_stride = size.width * atom_bytes + gap()};
    cube.surface_stride = cube.line_stride * size.height + gap();
    cube.batch_stride = cube.surface_stride * surface_count(config_, precision_, size.channels);
    cube.at = allocate(std::uint64_t{cube.batch_stride} * batches);
    return cube;
}

Size RandomLayer::size() {
    const std::uint32_t channels = between(1, one_in(4) ? 80 : 20);
    return one_in(10) ? Size{1, 1, channels} : Size{between(1, 11), between(1, 7), channels};
}

void RandomLayer::add_image(Convolution& conv) {
    Image& image = conv.image;
    const auto convertible = [&](Precision from) {
        return config_.int16 && config_.fp16 ? from != Precision::fp16 || precision_ == from : from == Precision::int8;
    };
    do {
        image.format = static_cast<PixelFormat>(between(0, pixel_format_count - 1));
    } while (!convertible(pixel_layout(image.format).precision));
    const PixelLayout& layout = pixel_layout(image.format);
    conv.from_image = true;
    conv.input_precision = layout.precision;
    conv.input.size.channels = layout.channels;
    image.x_offset = between(0, config_.memory_atom / layout.plane_bytes[0] - 1);
    image.signed_pixels = one_in(2);
    image.subtract_mean = one_in(2);
    for (std::int16_t& mean : image.mean) mean = static_cast<std::int16_t>(signed_value(9));
    conv.convert_input = layout.precision != Precision::fp16 && (layout.precision != precision_ || one_in(2));
    conv.converter = {signed_value(9), static_cast<std::int16_t>(signed_value(4)), between(0, 3)};
    if (layout.precision == Precision::int16 && precision_ != Precision::int16) conv.converter.shift += 8;

    const std::uint32_t pixels = image.x_offset + conv.input.size.width;
    conv.input.line_stride = align_up(pixels * layout.plane_bytes[0], image_alignment);
    conv.input.at = allocate(std::uint64_t{conv.input.line_stride} * conv.input.size.height);
    image.uv_line_stride = align_up(pixels * layout.plane_bytes[1], image_alignment);
    image.uv_address = allocate(std::uint64_t{image.uv_line_stride} * conv.input.size.height).address;
}

void RandomLayer::add_weights(Convolution& conv) {
    conv.weights.kernels = between(1, one_in(4) ? 70 : 20);
    const WeightLayout layout = weight_layout(config_, conv);
    conv.weights.bytes = static_cast<std::uint32_t>(stored_weight_bytes(config_, layout));
    conv.weights.at = allocate(conv.weights.bytes);
    if (one_in(4)) keep_diagonal(conv);
}

/// As in a depthwise convolution, with whole blocks of zeros.
void RandomLayer::keep_diagonal(const Convolution& conv) {
    const WeightLayout layout = weight_layout(config_, conv);
    for (std::uint32_t k = 0; k < layout.kernels; ++k) {
        for (std::uint32_t i = 0; i < layout.kernel.positions() * layout.kernel.channels; ++i) {
            const std::uint32_t c = i % layout.kernel.channels;
            const std::uint32_t position = i / layout.kernel.channels;
            if (c == k) continue;
            const std::uint64_t offset =
                layout.offset(k, c, position / layout.kernel.width, position % layout.kernel.width);
            memory.store(conv.weights.at.address + offset, layout.weight_bytes, 0);
        }
    }
}

Job RandomLayer::convolution(bool from_image) {
    Convolution conv{.input_precision = precision_, .precision = precision_};
    conv.input.size = size();
    conv.nan_to_zero = one_in(2);
    if (from_image) {
        add_image(conv);
    } else {
        conv.batches = config_.batches && one_in(4) ? between(2, 3) : 1;
        conv.input = cube(conv.input.size, conv.batches);
        conv.dilation = {between(1, 2), between(1, 2)};
    }
    const Size input = conv.input.size;
    Size& kernel = conv.weights.kernel = {between(1, from_image ? 5 : 3), between(1, 3), input.channels};
    conv.stride = {between(1, std::min(3U, input.width)), between(1, std::min(2U, input.height))};
    // Padding is narrower than the kernel, and ends where the last window does.
    const auto fit = [&](std::uint32_t length, std::uint32_t reach, std::uint32_t stride, std::uint32_t& before,
                         std::uint32_t& after) {
        before = between(0, reach - 1);
        const std::uint32_t padded = std::max(reach, before + length + between(0, reach - 1));
        const std::uint32_t outputs = (padded - reach) / stride + 1;
        after = std::max((outputs - 1) * stride + reach, before + length) - before - length;
        return outputs;
    };
    Padding& pad = conv.padding;
    conv.output.width = fit(input.width, (kernel.width - 1) * conv.dilation.x + 1, conv.stride.x, pad.left, pad.right);
    conv.output.height =
        fit(input.height, (kernel.height - 1) * conv.dilation.y + 1, conv.stride.y, pad.top, pad.bottom);
    if (from_image && kernel.width * kernel.channels * 4 <= config_.atomic_c && conv.stride.x == 1) {
        conv.image.y_extension = 1U << between(0, 2);
    }
    conv.pad_value = element();
    conv.fetch_pad_value = element();
    conv.clip_shift = precision_ != Precision::fp16 && one_in(3) ? between(1, 6) : 0;
    add_weights(conv);
    conv.output.channels = conv.weights.kernels;
    return {.pipeline = Pipeline::conv_sdp, .conv = conv, .sdp = plain_sdp(conv.output, conv.batches)};
}

Sdp RandomLayer::plain_sdp(Size size, std::uint32_t batches) {
    return {precision_, precision_, precision_, cube(size), cube(size, batches), batches};
}

Job RandomLayer::requantisation() {
    const Size size{between(20, 40), between(10, 20), between(1, 40)};
    Sdp sdp = plain_sdp(size, 1);
    const auto stream = [&](OperandUse use, std::uint32_t bytes, bool per_element) {
        OperandStream made{true, use, bytes, per_element};
        const Cube operands = cube(size, 1, operand_atom_bytes(config_, precision_, made));
        made.at = operands.at;
        made.line_stride = operands.line_stride;
        made.surface_stride = operands.surface_stride;
        return made;
    };
    sdp.bs.enabled = sdp.bn.enabled = true;
    sdp.bs.alu_op = sdp.bn.alu_op = AluOp::sum;
    sdp.bs.alu = sdp.bs.mul = sdp.bn.alu = {.enabled = true, .from_memory = true};
    sdp.bs.mul.shift = between(0, 8);
    sdp.bs.stream = stream(OperandUse::both, between(1, 2), false);
    const std::uint32_t spare_bits = 14 * sdp.bs.stream.operand_bytes - between(6, 8) - sdp.bs.mul.shift / 2;
    if (one_in(2)) {
        sdp.bn.alu.shift = spare_bits - 1;
        sdp.bn.stream = stream(OperandUse::alu, 1, true);
    } else {
        sdp.bn.alu = {};
    }
    (one_in(2) ? sdp.bs : sdp.bn).relu = one_in(2);
    sdp.converter = {signed_value(spare_bits + 6),
                     static_cast<std::int16_t>(one_in(2) ? 0x4000 : between(0x4000, 0x7fff)), 14 + spare_bits};
    Job job{Pipeline::sdp};
    job.sdp = sdp;
    return job;
}

SdpStage RandomLayer::stage(Size size, bool ew) {
    const bool floats = precision_ == Precision::fp16;
    SdpStage stage{.enabled = !one_in(4), .alu_op = one_in(4) ? static_cast<AluOp>(between(0, 1)) : AluOp::sum};
    for (SdpUnit* unit : {&stage.alu, &stage.mul}) {
        *unit = {.enabled = stage.enabled && !one_in(3), .from_memory = one_in(2), .value = element(true)};
        if (ew && floats) unit->value = std::bit_cast<std::int32_t>(static_cast<float>(signed_value(8)) / 16);
        if (ew && !floats && one_in(8)) unit->value = signed_value(32);
        unit->convert = ew && one_in(2);
        unit->converter = {signed_value(10), static_cast<std::int16_t>(signed_value(8)), between(0, 8)};
    }
    if (!ew) stage.alu.shift = between(0, one_in(8) ? 40 : 3);
    stage.mul.shift = between(0, one_in(16) ? 63 : stage.mul.enabled ? 10 : 1);
    stage.prelu = stage.mul.enabled && one_in(4);
    stage.relu = !ew && one_in(4);
    stage.use_lut = ew && stage.enabled && config_.sdp_lut && one_in(3);

    const bool alu = stage.alu.enabled && stage.alu.from_memory;
    const bool mul = stage.mul.enabled && stage.mul.from_memory;
    if (!alu && !mul) return stage;
    OperandStream& stream = stage.stream;
    stream = {true,
              alu && mul ? OperandUse::both
              : alu      ? OperandUse::alu
                         : OperandUse::mul,
              precision_ == Precision::int8 ? between(1, 2) : 2, one_in(2)};
    const Cube operands = cube(size, 1, operand_atom_bytes(config_, precision_, stream));
    stream.at = operands.at;
    stream.line_stride = operands.line_stride;
    stream.surface_stride = operands.surface_stride;
    return stage;
}

Lut RandomLayer::lut() {
    const bool floats = precision_ == Precision::fp16;
    const auto priority = [&] { return static_cast<LutTableId>(between(0, 1)); };
    Lut lut{.le_is_linear = one_in(2),
            .le_index_offset = static_cast<std::int8_t>(signed_value(3)),
            .underflow_priority = priority(),
            .overflow_priority = priority(),
            .hybrid_priority = priority()};
    for (LutRange* range : {&lut.le, &lut.lo}) {
        const std::uint32_t select = between(0, 6);
        range->start = signed_value(10);
        range->end = range->start + ((range == &lut.le ? 64 : 256) << select);
        range->index_select = static_cast<std::int8_t>(static_cast<int>(select) - (floats ? 8 : 0));
        for (std::int64_t* end : {&range->start, &range->end}) {
            if (floats) *end = std::bit_cast<std::int32_t>(static_cast<float>(*end) / 256);
        }
        range->underflow = {element(true), static_cast<std::int8_t>(signed_value(5))};
        range->overflow = {element(true), static_cast<std::int8_t>(signed_value(5))};
    }
    for (std::int16_t& entry : lut.le_table) entry = element(true);
    for (std::int16_t& entry : lut.lo_table) entry = element(true);
    return lut;
}

void RandomLayer::add_arithmetic(Sdp& sdp, std::uint32_t input_bits) {
    sdp.nan_to_zero = one_in(2);
    sdp.bs = stage(sdp.input.size, false);
    sdp.bn = stage(sdp.input.size, false);
    if (config_.sdp_ew) sdp.ew = stage(sdp.input.size, true);
    if (sdp.ew.use_lut) sdp.lut = lut();
    sdp.converter = {one_in(2) ? 0 : signed_value(one_in(8) ? 32 : 10),
                     static_cast<std::int16_t>(one_in(2) ? 1 : signed_value(16)), between(0, input_bits + 8)};
}

Pdp RandomLayer::pdp(Size input) {
    Pdp pdp{.precision = precision_, .input = cube(input), .method = static_cast<PoolMethod>(between(0, 2))};
    const auto fit = [&](std::uint32_t length, std::uint32_t& kernel, std::uint32_t& stride, std::uint32_t& before,
                         std::uint32_t& after) {
        kernel = between(1, std::min(8U, length + 1));
        stride = between(divide_up(kernel, 3), kernel + 1);
        before = between(kernel > length ? 1 : 0, kernel - 1);
        const std::uint32_t outputs = (before + length + between(0, kernel - 1) - kernel) / stride + 1;
        after = std::max((outputs - 1) * stride + kernel, before + length) - before - length;
        return outputs;
    };
    pdp.output =
        cube({fit(input.width, pdp.kernel.x, pdp.stride.x, pdp.padding.left, pdp.padding.right),
              fit(input.height, pdp.kernel.y, pdp.stride.y, pdp.padding.top, pdp.padding.bottom), input.channels});
    const bool floats = precision_ == Precision::fp16;
    const auto fp17 = [](float value) { return (std::bit_cast<std::uint32_t>(value) >> 13) - (96 << 10); };
    const std::int32_t pad = element();
    for (std::int32_t i = 0; i < 7; ++i) {
        pdp.pad_values[i] = floats ? static_cast<std::int32_t>(fp17(0.3F * static_cast<float>(i + 1))) : pad * (i + 1);
    }
    const auto reciprocal = [&](std::uint32_t n) { return floats ? fp17(1 / static_cast<float>(n)) : 65536 / n; };
    pdp.reciprocal = {reciprocal(pdp.kernel.x), reciprocal(pdp.kernel.y)};
    return pdp;
}

Cdp RandomLayer::cdp() {
    const Size cube_size = size();
    return {.precision = precision_,
            .input = cube(cube_size),
            .output = cube(cube_size),
            .input_converter = {signed_value(5), static_cast<std::int16_t>(signed_value(4)), between(0, 6)},
            .window = 2 * between(1, 4) + 1,
            .sum_squares = !one_in(4),
            .multiply = !one_in(4),
            .lut = lut(),
            .output_converter = {signed_value(8), static_cast<std::int16_t>(signed_value(5)), between(0, 16)}};
}

Job RandomLayer::job(Pipeline pipeline) {
    Job job{.pipeline = pipeline};
    if (job.has_conv()) {
        const bool from_image = one_in(4);
        do {
            job = convolution(from_image);
        } while (pipeline == Pipeline::conv_sdp_pdp && job.conv.batches > 1);
        job.pipeline = pipeline;
    }
    if (job.sdp_reads_memory()) job.sdp = plain_sdp(size(), 1);
    if (job.has_sdp()) add_arithmetic(job.sdp, job.has_conv() ? 12 : 2);
    if (job.has_pdp()) job.pdp = pdp(job.has_sdp() ? job.sdp.output.size : size());
    if (pipeline == Pipeline::cdp) job.cdp = cdp();
    if (pipeline == Pipeline::rubik) job.rubik = rubik();
    return job;
}

}  // namespace dlavp::testing
