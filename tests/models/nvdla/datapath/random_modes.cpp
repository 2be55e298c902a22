#include "random_layers.h"

// The rarer modes of random layers.

namespace dlavp::testing {

using namespace arch;

Job RandomLayer::deep_3x3(std::uint32_t channels) {
    Convolution conv{.input = cube({between(4, 12), between(4, 8), channels}), .padding = {1, 1, 1, 1}};
    conv.weights.kernel = {3, 3, channels};
    conv.pad_value = element();
    conv.clip_shift = between(0, 2);
    add_weights(conv);
    conv.output = {conv.input.size.width, conv.input.size.height, conv.weights.kernels};
    Job job{.pipeline = Pipeline::conv_sdp, .conv = conv, .sdp = plain_sdp(conv.output, 1)};
    job.sdp.converter.shift = between(0, 9);
    return job;
}

Job RandomLayer::depthwise_3x3(std::uint32_t channels) {
    Convolution conv{.input = cube({between(2, 9), between(2, 5), channels}), .padding = {1, 1, 1, 1}};
    conv.stride = {between(1, 2), between(1, 2)};
    conv.pad_value = element();
    conv.weights.kernel = {3, 3, channels};
    conv.weights.kernels = channels;
    conv.weights.bytes = static_cast<std::uint32_t>(stored_weight_bytes(config_, weight_layout(config_, conv)));
    conv.weights.at = allocate(conv.weights.bytes);
    keep_diagonal(conv);
    conv.output = {divide_up(conv.input.size.width, conv.stride.x), divide_up(conv.input.size.height, conv.stride.y),
                   channels};
    Job job{.pipeline = Pipeline::conv_sdp, .conv = conv, .sdp = plain_sdp(conv.output, 1)};
    job.sdp.converter.shift = between(0, 9);
    return job;
}

Job RandomLayer::float_scaling() {
    with_nans_ = false;
    Job made = job(Pipeline::sdp);
    Sdp& sdp = made.sdp;
    sdp.count_events = false;
    sdp.ew = {};
    for (SdpStage* stage : {&sdp.bs, &sdp.bn}) {
        stage->alu_op = AluOp::sum;
        stage->prelu = false;
    }
    // A few values, of either sign, often cancel. Any values at all reach the ends of the range.
    const bool few = one_in(2);
    for (std::size_t i = 0; i < memory.bytes.size(); i += 2) {
        const std::uint32_t magnitude = few ? between(0, 3) * 0x1401 : between(0, 0x7bff);
        memory.store(i, 2, between(0, 1) << 15 | magnitude);
    }
    return made;
}

Job RandomLayer::winograd() {
    Convolution conv{.input_precision = precision_, .precision = precision_, .winograd = true};
    conv.stride = {between(1, 2), between(1, 2)};
    conv.padding = {between(0, 2), between(0, 3), between(0, 2), between(0, 3)};
    conv.output = {4 * between(1, 2), 4 * between(1, 2), 1};
    const std::uint32_t channels = between(1, 40);
    const std::uint32_t extended =
        align_up(channels, atom_channels(config_, precision_)) * conv.stride.x * conv.stride.y;
    conv.extended_input = {conv.output.width + 4, conv.output.height + 4, extended};
    conv.input = cube({conv.extended_input.width * conv.stride.x - conv.padding.left - conv.padding.right,
                       conv.extended_input.height * conv.stride.y - conv.padding.top - conv.padding.bottom, channels});
    conv.fetch_pad_value = element();
    conv.winograd_shift = precision_ == Precision::fp16 ? 0 : between(0, 2);
    conv.weights.kernel = {4, 4, extended};
    add_weights(conv);
    conv.output.channels = conv.weights.kernels;
    Job job{.pipeline = Pipeline::conv_sdp, .conv = conv, .sdp = plain_sdp(conv.output, 1)};
    job.sdp.winograd = true;
    return job;
}

void RandomLayer::compress_weights(Convolution& conv) {
    Weights& weights = conv.weights;
    const WeightLayout layout = weight_layout(config_, conv);
    const std::uint32_t size = layout.weight_bytes;
    const std::uint64_t count = layout.bytes() / size;
    const std::uint64_t group_weights = layout.kernel_bytes() / size * layout.group_kernels;
    const std::uint64_t source = weights.at.address;
    const auto zeroed = [&](std::uint64_t bytes) {
        const Location at = allocate(bytes);
        std::fill(memory.bytes.begin() + static_cast<std::ptrdiff_t>(at.address), memory.bytes.end(), 0);
        return at;
    };
    weights.compressed = true;
    weights.mask_bytes = static_cast<std::uint32_t>(align_up(divide_up(count, 8), config_.cbuf_entry_bytes()));
    weights.mask_address = zeroed(weights.mask_bytes).address;
    weights.group_sizes_address = zeroed(std::uint64_t{4} * weights.kernels).address;
    weights.at = zeroed(weights.bytes);
    std::uint32_t stored = 0;
    for (std::uint64_t i = 0; i < count; ++i) {
        const std::int64_t weight = memory.load(source + i * size, size);
        if (weight == 0) continue;
        memory.bytes[weights.mask_address + i / 8] |= 1 << i % 8;
        memory.store(weights.at.address + stored, size, weight);
        stored += size;
        const std::uint64_t group_size = weights.group_sizes_address + i / group_weights * 4;
        memory.store(group_size, 2, memory.load(group_size, 2) + size);
    }
    weights.bytes = align_up(std::max(stored, 1U), config_.cbuf_entry_bytes());
}

void RandomLayer::split_width(Pdp& pdp) {
    const std::uint32_t outputs = pdp.output.size.width;
    const std::uint32_t first = divide_up(pdp.padding.left, pdp.stride.x) + 1;
    const std::uint32_t strips = between(2, 3);
    if (outputs < first + strips - 1) return;
    const std::uint32_t first_input = (first - 1) * pdp.stride.x + pdp.kernel.x - pdp.padding.left;
    const std::uint32_t before_last = first_input + (strips - 2) * pdp.stride.x;
    if (before_last + pdp.stride.x > pdp.input.size.width) return;
    pdp.strips = strips;
    pdp.output_widths = {first, 1, outputs - first - (strips - 2)};
    pdp.input_widths = {first_input, pdp.stride.x, pdp.input.size.width - before_last};
}

void RandomLayer::mix_precisions(Sdp& sdp) {
    Size doubled = sdp.input.size;
    doubled.channels = 2 * align_up(doubled.channels, config_.memory_atom);
    const bool wide_input = precision_ == Precision::int8 && one_in(2);
    Cube& wider = wide_input ? sdp.input : sdp.output;
    const Size size = wider.size;
    wider = cube(doubled);
    wider.size = size;
    (wide_input ? sdp.input_precision : sdp.output_precision) =
        precision_ == Precision::int16 ? Precision::fp16 : Precision::int16;
}

Rubik RandomLayer::rubik() {
    Rubik rubik{.mode = static_cast<RubikMode>(between(0, 2)), .precision = precision_};
    Size cube_size = size();
    if (rubik.mode == RubikMode::contract) {
        rubik.stride = {between(1, 3), between(1, 3)};
        rubik.output = cube({cube_size.width * rubik.stride.x, cube_size.height * rubik.stride.y, cube_size.channels});
        const std::uint32_t surfaces = surface_count(config_, precision_, cube_size.channels);
        cube_size.channels = surfaces * atom_channels(config_, precision_) * rubik.stride.x * rubik.stride.y;
        rubik.input = cube(cube_size);
        rubik.contract_stride_0 = surfaces * rubik.input.surface_stride;
        rubik.contract_stride_1 = rubik.stride.y * rubik.output.line_stride;
        return rubik;
    }
    Cube planes{.size = cube_size,
                .line_stride = align_up(cube_size.width * element_bytes(precision_), config_.memory_atom)};
    rubik.input_plane_stride = rubik.output_plane_stride = planes.line_stride * (cube_size.height + between(0, 1));
    planes.at = allocate(std::uint64_t{rubik.input_plane_stride} * cube_size.channels);
    rubik.input = rubik.output = cube(cube_size);
    (rubik.mode == RubikMode::split ? rubik.output : rubik.input) = planes;
    return rubik;
}

}  // namespace dlavp::testing
