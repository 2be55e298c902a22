#include "dlavp/firmware/loadable/task.h"

// From NVIDIA's descriptors to the engines' operations, filling in what their driver derives.
namespace dlavp::loadable {
namespace {

template <typename Enum>
Enum enumerator(uint32_t value, Enum last, const char* otherwise) {
    require(value <= static_cast<uint32_t>(last), otherwise);
    return static_cast<Enum>(value);
}

arch::Precision precision_from(uint8_t value) {
    return enumerator(value, arch::Precision::fp16, "an operation has an unknown precision");
}

arch::Converter converter_from(const wire::Converter& c) { return {c.offset, c.scale, c.shift}; }
arch::Pair pair_from(const uint8_t (&p)[2]) { return {p[0], p[1]}; }
arch::Padding padding_from(const uint8_t (&p)[4]) { return {p[0], p[1], p[2], p[3]}; }
arch::Size size_from(const uint16_t (&s)[3]) { return {s[0], s[1], s[2]}; }
arch::StripWidths widths_from(const uint16_t (&w)[3]) { return {w[0], w[1], w[2]}; }

bool is_in_memory(const wire::Cube& cube) { return cube.place != wire::Place::engine; }

arch::Size size_of(const wire::Cube& cube) {
    require(cube.width != 0 && cube.height != 0 && cube.channels != 0, "a data cube is empty");
    return {cube.width, cube.height, cube.channels};
}

/// One operation's records.
struct Records {
    const Source& source;
    const Slots& slots;
    ByteSpan operation{};
    ByteSpan surface{};

    uint32_t cube_bytes() const { return sizeof(wire::Cube) - (source.old_layout ? sizeof(uint32_t) : 0); }
    wire::Refinement refinement() const { return surface.get<wire::Refinement>(wire::refinement_offset); }

    wire::Cube stored(uint32_t index) const {
        return source.old_layout ? stored_without_offset(index) : surface.element<wire::Cube>(index);
    }

    wire::Cube stored_without_offset(uint32_t index) const {
        const ByteSpan record = surface.from(index * cube_bytes());
        wire::Cube cube{record.get<wire::Place>(), record.element<int16_t>(1)};
        const ByteSpan rest = record.part(sizeof(uint32_t), cube_bytes() - sizeof(uint32_t));
        __builtin_memcpy(reinterpret_cast<uint8_t*>(&cube) + sizeof cube - rest.size, rest.data, rest.size);
        return cube;
    }

    /// The descriptor says which port an access takes, whatever the memory entry's domain.
    arch::Location location(uint32_t place, int16_t slot, uint32_t offset) const {
        const bool sram =
            enumerator(place, wire::Place::sram, "data is neither in DRAM nor in SRAM") == wire::Place::sram;
        return {sram ? arch::Ram::sram : arch::Ram::dram, slots.location(slot, offset).address};
    }

    arch::Location location(const wire::Cube& cube) const {
        return location(static_cast<uint32_t>(cube.place), cube.slot, cube.offset);
    }

    arch::Cube placed(const wire::Cube& cube) const {
        return {location(cube), size_of(cube), cube.line_stride, cube.surface_stride};
    }

    arch::Cube cube(uint32_t index) const { return placed(stored(index)); }
    arch::Cube placed_or_size(const wire::Cube& cube) const {
        return is_in_memory(cube) ? placed(cube) : arch::Cube{{}, size_of(cube)};
    }
};

void read_image(const Records& records, const wire::Convolution& op, arch::Convolution& conv) {
    const auto second = records.surface.get<wire::SecondPlane>(wire::conv_cubes * records.cube_bytes());
    arch::Image& image = conv.image;
    image.format = static_cast<arch::PixelFormat>(op.format);
    image.signed_pixels = op.signed_pixels != 0;
    if (arch::pixel_layout(image.format).plane_bytes[1] != 0) {
        image.uv_address = conv.input.at.address + static_cast<uint64_t>(second.distance.value());
        image.uv_line_stride = second.line_stride;
    }
    image.subtract_mean = op.subtract_mean != 0;
    for (uint32_t i = 0; i < 4; ++i) image.mean[i] = op.mean[i];
    require(op.log2_y_extension <= 2, "a convolution's post-extension is more than 4 rows");
    image.y_extension = 1U << op.log2_y_extension;

    arch::Size& kernel = conv.weights.kernel;
    require(kernel.width == 1 && kernel.channels % conv.input.size.channels == 0,
            "an image's kernel is not extended to whole pixels");
    kernel = {kernel.channels / conv.input.size.channels, kernel.height, conv.input.size.channels};
}

void read_weights(const Records& records, const wire::Convolution& op, arch::Convolution& conv) {
    arch::Weights& weights = conv.weights;
    const wire::Cube stored = records.stored(wire::conv_weights);
    if (stored.slot != wire::none || op.reuse_weights == 0) weights.at = records.location(stored);
    weights.kernel = size_from(op.extended_kernel);
    require(weights.kernel.positions() != 0 && weights.kernel.channels != 0, "a convolution's kernel is empty");
    weights.kernels = conv.output.channels;
    weights.bytes = stored.bytes;
    weights.compressed = op.compressed != 0;
    if (!weights.compressed) return;
    weights.group_sizes_address = records.location(records.stored(wire::conv_group_sizes)).address;
    const wire::Cube mask = records.stored(wire::conv_mask);
    weights.mask_address = records.location(mask).address;
    weights.mask_bytes = mask.bytes;
}

void read_convolution(const Records& records, arch::Convolution& conv) {
    const auto op = records.operation.get<wire::Convolution>();
    require(op.format <= feature_format, "a convolution's input has an unknown format");
    conv = {.input_precision = precision_from(op.input_precision),
            .precision = precision_from(op.precision),
            .input = records.cube(wire::conv_input),
            .from_image = op.format != feature_format,
            .convert_input = op.input_converter.enabled != 0,
            .converter = converter_from(op.input_converter),
            .stride = pair_from(op.stride),
            .dilation = pair_from(op.dilation),
            .padding = padding_from(op.padding),
            .pad_value = op.pad_value,
            .fetch_pad_value = op.pad_value,
            .winograd = op.winograd != 0,
            .winograd_shift = op.winograd_shift,
            .batches = op.batches,
            .buffer = {op.data_banks, op.weight_banks, op.entries_per_slice, op.fetch_grain, op.release_slices,
                       op.reuse_data != 0, op.reuse_weights != 0, op.keep_data != 0, op.keep_weights != 0},
            .output = size_of(records.stored(wire::conv_output)),
            .clip_shift = op.output_converter.shift};
    conv.input.batch_stride = op.batch_stride;
    if (conv.winograd) conv.extended_input = size_from(op.extended_input);
    read_weights(records, op, conv);
    if (conv.from_image) read_image(records, op, conv);

    const uint32_t packed_line = conv.input.size.width * records.source.config.memory_atom;
    conv.line_packed = conv.input.line_stride == packed_line;
    conv.surface_packed = conv.input.surface_stride == packed_line * conv.input.size.height;
    if (!records.source.ours) return;
    const wire::Refinement refinement = records.refinement();
    conv.line_packed = refinement.line_packed != 0;
    conv.surface_packed = refinement.surface_packed != 0;
    conv.nan_to_zero = refinement.nan_to_zero != 0;
    conv.image.x_offset = refinement.pixel_x_offset;
    conv.fetch_pad_value = refinement.fetch_pad_value;
    conv.weights.packing = static_cast<arch::Packing>(refinement.weight_packing);
    require(has_packing(records.source.config, conv.weights.packing),
            "weights are packed in a way that the cores lack");
}

/// What NVIDIA's descriptor implies: both units take their operands from the same place.
wire::StageRefinement implied_refinement(const wire::SdpStage& op, bool element_wise) {
    const bool from_memory = op.operands != wire::Operands::per_layer;
    const bool alu = (op.units & wire::uses_alu) != 0;
    const bool mul = (op.units & wire::uses_mul) != 0;
    const arch::OperandUse use = !alu ? arch::OperandUse::mul : mul ? arch::OperandUse::both : arch::OperandUse::alu;
    return {.alu_from_memory = from_memory && alu,
            .mul_from_memory = from_memory && mul,
            .relu = !element_wise && op.activation == wire::Activation::relu,
            .prelu = op.activation == wire::Activation::prelu,
            .use_lut = element_wise && op.activation == wire::Activation::lut,
            .stream_enabled = from_memory && (alu || mul),
            .stream_use = static_cast<uint8_t>(use)};
}

void read_stage(const Records& records, const wire::SdpStage& op, const wire::Refinement& refinement,
                wire::SdpCube cube, arch::SdpStage& stage) {
    stage = {};
    if (op.enabled == 0) return;
    const bool element_wise = cube == wire::sdp_ew;
    const wire::StageRefinement more =
        records.source.ours ? refinement.stages[cube - wire::sdp_bs] : implied_refinement(op, element_wise);
    const auto unit = [&](uint8_t which, uint8_t from_memory, int32_t value, uint8_t shift, const wire::Converter& c) {
        const bool convert = element_wise && c.enabled != 0;
        return arch::SdpUnit{(op.units & which) != 0,
                             from_memory != 0,
                             element_wise ? value : static_cast<int16_t>(value),
                             shift,
                             convert,
                             convert ? converter_from(c) : arch::Converter{}};
    };
    stage.enabled = true;
    stage.alu_op = enumerator(op.alu_op, arch::AluOp::equal, "an SDP stage has an unknown ALU operation");
    stage.alu = unit(wire::uses_alu, more.alu_from_memory, op.alu_value, op.alu_shift, op.alu_converter);
    stage.mul = unit(wire::uses_mul, more.mul_from_memory, op.mul_value, op.mul_shift, op.mul_converter);
    stage.prelu = more.prelu != 0;
    stage.relu = more.relu != 0;
    stage.use_lut = more.use_lut != 0;
    if (more.stream_enabled == 0) return;
    const wire::Cube stored = records.stored(cube);
    stage.stream = {true,
                    enumerator(more.stream_use, arch::OperandUse::both, "an SDP stage's operands have no use"),
                    arch::element_bytes(precision_from(op.operand_precision)),
                    op.operands == wire::Operands::per_element,
                    records.location(stored),
                    stored.line_stride,
                    stored.surface_stride,
                    more.batch_stride};
}

void read_sdp(const Records& records, arch::Sdp& sdp, Operation& operation) {
    const auto op = records.operation.get<wire::Sdp>();
    const wire::Refinement refinement = records.source.ours ? records.refinement() : wire::Refinement{};
    sdp.input_precision = precision_from(op.input_precision);
    sdp.output_precision = precision_from(op.output_precision);
    sdp.precision = records.source.ours ? precision_from(refinement.sdp_precision)
                                        : usual_precision(sdp.input_precision, sdp.output_precision);
    const wire::Cube input = records.stored(wire::sdp_input);
    const wire::Cube output = records.stored(wire::sdp_output);
    sdp.input = records.placed_or_size(input);
    sdp.input.batch_stride = refinement.input_batch_stride;
    sdp.output = records.placed_or_size(output);
    sdp.output.size = sdp.input.size;
    sdp.output.batch_stride = op.batch_stride;
    sdp.batches = op.batches;
    sdp.winograd = op.winograd != 0;
    sdp.nan_to_zero = refinement.nan_to_zero != 0;
    sdp.count_events = refinement.count_events != 0;
    sdp.converter = converter_from(op.converter);
    read_stage(records, op.stages[0], refinement, wire::sdp_bs, sdp.bs);
    read_stage(records, op.stages[1], refinement, wire::sdp_bn, sdp.bn);
    read_stage(records, op.stages[2], refinement, wire::sdp_ew, sdp.ew);

    operation.fed = !is_in_memory(input);
    operation.feeds = !is_in_memory(output) && !sdp.compares();
    operation.lut = op.lut;
}

void read_pdp(const Records& records, arch::Pdp& pdp, Operation& operation) {
    const auto op = records.operation.get<wire::Pdp>();
    require(op.kernel_minus_one[0] < 8 && op.kernel_minus_one[1] < 8, "a pooling window is larger than 8");
    const bool filters = records.source.ours && records.source.config.depthwise_macs != 0;
    const wire::Cube input = records.stored(wire::plain_input);
    pdp = {.precision = precision_from(op.precision),
           .input = records.placed_or_size(input),
           .output = records.cube(wire::plain_output),
           .method = enumerator(op.method, filters ? arch::PoolMethod::depthwise : arch::PoolMethod::min,
                                "a pooling has an unknown method"),
           .kernel = {op.kernel_minus_one[0] + 1U, op.kernel_minus_one[1] + 1U},
           .stride = pair_from(op.stride),
           .padding = padding_from(op.padding),
           .strips = op.strips,
           .input_widths = widths_from(op.input_widths),
           .output_widths = widths_from(op.output_widths)};
    for (uint32_t i = 0; i < arch::Pdp::pad_multiples; ++i) pdp.pad_values[i] = op.pad_values[i];
    pdp.reciprocal = {usual_reciprocal(pdp.precision, pdp.kernel.x), usual_reciprocal(pdp.precision, pdp.kernel.y)};
    operation.fed = !is_in_memory(input);
    if (!records.source.ours) return;
    const wire::Refinement refinement = records.refinement();
    pdp.reciprocal = {refinement.reciprocal[0], refinement.reciprocal[1]};
    pdp.nan_to_zero = refinement.nan_to_zero != 0;
    if (!pdp.is_depthwise()) return;
    const int8_t* limits = refinement.depthwise;
    pdp.depthwise = {records.location(records.stored(wire::depthwise_filters)), limits[0], limits[1], limits[2]};
}

void read_cdp(const Records& records, arch::Cdp& cdp, Operation& operation) {
    const auto op = records.operation.get<wire::Cdp>();
    require(op.input_precision == op.output_precision, "it asks CDP to change the precision");
    cdp.precision = precision_from(op.input_precision);
    cdp.input = records.cube(wire::plain_input);
    cdp.output = records.cube(wire::plain_output);
    cdp.output.size = cdp.input.size;
    cdp.nan_to_zero = records.source.ours && records.refinement().nan_to_zero != 0;
    cdp.input_converter = converter_from(op.input_converter);
    cdp.output_converter = converter_from(op.output_converter);
    cdp.window = op.window;
    cdp.sum_squares = op.bypass_squares == 0;
    cdp.multiply = op.bypass_multiplier == 0;
    operation.lut = op.lut;
}

void read_rubik(const Records& records, arch::Rubik& rubik) {
    const auto op = records.operation.get<wire::Rubik>();
    rubik = {.mode = enumerator(op.mode, arch::RubikMode::merge, "RUBIK has an unknown mode"),
             .precision = precision_from(op.precision),
             .input = records.cube(wire::plain_input),
             .output = records.cube(wire::plain_output),
             .input_plane_stride = records.stored(wire::plain_input).plane_stride,
             .output_plane_stride = records.stored(wire::plain_output).plane_stride};
    if (rubik.mode != arch::RubikMode::contract) return;
    rubik.stride = pair_from(op.stride);
    if (records.source.ours) {
        const wire::Refinement refinement = records.refinement();
        rubik.contract_stride_0 = refinement.contract_strides[0];
        rubik.contract_stride_1 = refinement.contract_strides[1];
        return;
    }
    const arch::Pair strides = usual_contract_strides(rubik);
    rubik.contract_stride_0 = strides.x;
    rubik.contract_stride_1 = strides.y;
}

void read_bdma(const Records& records, arch::Bdma& bdma) {
    const auto list = records.surface.get<wire::Transfers>();
    require(list.count >= 1 && list.count <= arch::Bdma::slots, "a BDMA operation does not have 1 to 20 transfers");
    bdma.count = list.count;
    for (uint32_t i = 0; i < list.count; ++i) {
        const wire::Transfer& t = list.transfers[i];
        require(t.line_bytes != 0 && t.lines != 0 && t.surfaces != 0, "a BDMA transfer is empty");
        bdma.transfers[i] = {
            {records.location(list.source_place, t.source_slot, 0), t.source_line_stride, t.source_surface_stride},
            {records.location(list.destination_place, t.destination_slot, 0), t.destination_line_stride,
             t.destination_surface_stride},
            t.line_bytes,
            t.lines,
            t.surfaces};
    }
}

}  // namespace

AcceleratorTask::AcceleratorTask(const Source& source, const Placement& placement, uint32_t task)
    : source_(source), slots_(source, placement, task), network_(slots_.content(0).get<wire::Network>()) {
    if (network_.operations == 0) return;
    require(network_.regions_of_interest == 1 && network_.dynamic_regions_of_interest == 0,
            "it uses regions of interest, which dlavp does not run");
    operations_ = slots_.content(network_.operations_slot);
    surfaces_ = slots_.content(network_.surfaces_slot);
    dependencies_ = slots_.content(network_.dependencies_slot);
}

Operation AcceleratorTask::read(uint32_t index, arch::Job& job) const {
    Operation operation{.dependencies = dependencies_.element<wire::Dependencies>(index)};
    operation.engine = operation.dependencies.engine;
    require(operation.engine <= Engine::rubik, "an operation is for an unknown engine");
    for (const wire::Consumer& consumer : operation.dependencies.consumers) {
        require(consumer.operation >= wire::none && consumer.operation < network_.operations &&
                    (consumer.operation == wire::none || consumer.event <= Event::data_fetched),
                "a dependency is on an unknown operation or event");
    }
    const Records records{source_, slots_, operations_.part(index * wire::operation_bytes, wire::operation_bytes),
                          surfaces_.part(index * wire::surface_bytes, wire::surface_bytes)};
    switch (operation.engine) {
        case Engine::bdma:
            read_bdma(records, job.bdma);
            break;
        case Engine::conv:
            read_convolution(records, job.conv);
            break;
        case Engine::sdp:
            read_sdp(records, job.sdp, operation);
            break;
        case Engine::pdp:
            read_pdp(records, job.pdp, operation);
            break;
        case Engine::cdp:
            read_cdp(records, job.cdp, operation);
            break;
        case Engine::rubik:
            read_rubik(records, job.rubik);
            break;
    }
    if (operation.engine == Engine::conv) operation.feeds = true;
    require(operation.lut >= wire::none && operation.lut < network_.luts, "an operation's look-up table is missing");
    return operation;
}

void AcceleratorTask::read_lut(uint32_t index, arch::Lut& lut) const {
    const auto stored = slots_.content(network_.luts_slot).element<wire::Lut>(index);
    const auto range = [&](uint32_t first, int8_t select) {
        const wire::Slope* slopes = stored.slopes + first;
        return arch::LutRange{stored.ends[first].value(),
                              stored.ends[first + 1].value(),
                              select,
                              {slopes[0].scale, slopes[0].shift},
                              {slopes[1].scale, slopes[1].shift}};
    };
    const auto table = [](uint8_t id) { return enumerator(id, arch::LutTableId::lo, "a table's priority is unknown"); };
    lut.le_is_linear = stored.le_is_linear != 0;
    lut.le_index_offset = lut.le_is_linear ? int8_t{0} : stored.le_offset_or_select;
    lut.le = range(0, lut.le_is_linear ? stored.le_offset_or_select : int8_t{0});
    lut.lo = range(2, stored.lo_select);
    lut.underflow_priority = table(stored.underflow_priority);
    lut.overflow_priority = table(stored.overflow_priority);
    lut.hybrid_priority = table(stored.hybrid_priority);
    __builtin_memcpy(lut.le_table, stored.le_table, sizeof lut.le_table);
    __builtin_memcpy(lut.lo_table, stored.lo_table, sizeof lut.lo_table);
}

}  // namespace dlavp::loadable
