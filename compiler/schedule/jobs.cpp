#include "dlavp/compiler/schedule/jobs.h"

#include <algorithm>

#include "dlavp/compiler/schedule/rubik.h"
#include "dlavp/models/nvdla/arch/cbuf.h"

namespace dlavp::compiler::schedule {
namespace {

/// Adjacent lines are fetched in runs of up to this many atoms, which suits DRAM.
constexpr std::uint32_t most_grain_atoms = 2048;

/// A line's stride means nothing when there is one line, and the engines expect it packed.
arch::Cube tidy(const Target& target, arch::Cube cube) {
    if (cube.size.height == 1) cube.line_stride = cube.size.width * target.config.memory_atom;
    if (cube.size.channels <= target.lanes()) cube.surface_stride = cube.line_stride * cube.size.height;
    return cube;
}

arch::SdpStage stage_descriptor(const Target& target, const Step& step, std::size_t index) {
    arch::SdpStage setup = step.stages().at(index)->setup;
    arch::OperandStream& stream = setup.stream;
    if (!stream.enabled) return setup;
    const arch::Cube& operands = step.operands.at(index);
    stream.at = operands.at;
    if (step.unpooled.positions() == 1) {
        // The RTL ignores these strides, but NVIDIA's C model insists that they are packed.
        stream.line_stride = stream.surface_stride = arch::operand_atom_bytes(target.config, target.precision, stream);
    } else if (stream.per_element) {
        stream.line_stride = operands.line_stride;
        stream.surface_stride = operands.surface_stride;
    }
    return setup;
}

arch::Sdp sdp_descriptor(const Target& target, const Step& step) {
    const arch::Cube on_the_fly{.size = step.unpooled};
    return {.input_precision = target.precision,
            .precision = target.precision,
            .output_precision = target.precision,
            .input = step.conv() ? on_the_fly : tidy(target, step.input),
            .output = step.pool ? on_the_fly : tidy(target, step.output),
            .winograd = step.is_winograd(),
            .bs = stage_descriptor(target, step, 0),
            .bn = stage_descriptor(target, step, 1),
            .ew = stage_descriptor(target, step, 2),
            .lut = step.sdp->lut ? *step.sdp->lut : arch::Lut{},
            .converter = step.sdp->converter};
}

arch::Pdp pdp_descriptor(const Target& target, const Step& step) {
    arch::Pdp pdp = *step.pool;
    pdp.precision = target.precision;
    pdp.input = step.sdp ? arch::Cube{.size = step.unpooled} : tidy(target, step.input);
    pdp.output = tidy(target, step.output);
    pdp.padding = step.pool_padding;
    return pdp;
}

arch::Cdp cdp_descriptor(const Target& target, const Step& step) {
    arch::Cdp cdp = *step.cdp;
    cdp.precision = target.precision;
    cdp.input = tidy(target, step.input);
    cdp.output = tidy(target, step.output);
    return cdp;
}

void place_weights(const Target& target, const Step& step, const WeightStore& store, arch::Convolution& conv) {
    const arch::WeightLayout layout = arch::weight_layout(target.config, conv);
    const Span kernels = step.within.channels;
    arch::Weights& weights = conv.weights;
    weights.bytes = static_cast<std::uint32_t>(arch::stored_weight_bytes(target.config, layout));
    if (const auto& written = step.run_time_weights) {
        weights.at = written->at + std::uint64_t{kernels.first / written->kernels} * written->stride;
        return;
    }
    WeightBlock block{
        step.conv(), step.all_kernels, step.all_channels, kernels.first, channel_band(target, step, kernels).first,
        layout};
    if (step.compressed) {
        block.compressed =
            compressed_layout(target, kernels.count, layout.bytes() / layout.weight_bytes, kept_weights(step, kernels));
    }
    weights.at = store(block);
    if (!block.compressed) return;
    weights.compressed = true;
    weights.bytes = block.compressed->weight_bytes;
    weights.mask_address = weights.at.address + block.compressed->mask_offset;
    weights.mask_bytes = block.compressed->mask_bytes;
    weights.group_sizes_address = weights.at.address + block.compressed->sizes_offset;
}

arch::Convolution conv_descriptor(const Target& target, const Step& step, const WeightStore& store) {
    const program::Convolution& source = *step.conv();
    arch::Convolution conv{.input_precision = target.precision,
                           .precision = target.precision,
                           .input = step.image ? step.input : tidy(target, step.input),
                           .from_image = step.image.has_value(),
                           .image = step.image.value_or(arch::Image{}),
                           .weights = {.kernel = {source.kernel.x, source.kernel.y, step.input.size.channels},
                                       .kernels = step.unpooled.channels},
                           .stride = step.conv_stride,
                           .dilation = source.dilation,
                           .padding = step.conv_padding,
                           .pad_value = source.pad_value,
                           .fetch_pad_value = source.pad_value,
                           .output = step.unpooled,
                           .clip_shift = source.clip_shift};
    if (source.winograd) set_winograd_mode(conv, source.winograd_shift);
    const arch::Cube& input = conv.input;
    conv.line_packed = input.line_stride == input.size.width * target.config.memory_atom;
    conv.surface_packed = input.surface_stride == input.line_stride * input.size.height;

    place_weights(target, step, store, conv);
    conv.buffer.entries_per_slice = arch::entries_per_slice(target.config, conv);
    if (conv.line_packed && !step.image && !conv.winograd) {
        conv.buffer.fetch_grain = std::clamp(most_grain_atoms / input.size.width, 1U, input.size.height);
    }
    conv.buffer.release_slices = arch::input_slices(conv);
    return conv;
}

arch::Pipeline pipeline_of(const Step& step) {
    using arch::Pipeline;
    if (step.conv()) return step.pool ? Pipeline::conv_sdp_pdp : Pipeline::conv_sdp;
    if (step.sdp) return step.pool ? Pipeline::sdp_pdp : Pipeline::sdp;
    if (step.rubik) return Pipeline::rubik;
    return step.pool ? Pipeline::pdp : Pipeline::cdp;
}

arch::Job job_of(const Target& target, const Step& step, const WeightStore& weights) {
    arch::Job job{.pipeline = pipeline_of(step)};
    if (step.conv()) job.conv = conv_descriptor(target, step, weights);
    if (step.sdp) job.sdp = sdp_descriptor(target, step);
    if (step.pool) job.pdp = pdp_descriptor(target, step);
    if (step.cdp) job.cdp = cdp_descriptor(target, step);
    if (step.rubik) job.rubik = rubik_descriptor(target, step);
    return job;
}

}  // namespace

std::uint64_t tile_count(const Piece& piece) {
    return std::uint64_t{piece.tiling.tiles()} * arch::divide_up(piece.step.output.size.channels, piece.tiling.kernels);
}

void append_tiles(const Target& target, const Piece& piece, const WeightStore& weights, std::vector<Tile>& tiles,
                  std::uint64_t first) {
    const Tiling& tiling = piece.tiling;
    const arch::Size all = piece.step.output.size;
    const std::uint32_t blocks = arch::divide_up(all.channels, tiling.kernels);
    const std::uint32_t inner_count = tiling.keeps_weights ? tiling.tiles() : blocks;
    for (std::uint64_t index = first; index < tile_count(piece); ++index) {
        const auto inner = static_cast<std::uint32_t>(index % inner_count);
        const auto outer = static_cast<std::uint32_t>(index / inner_count);
        const std::uint32_t place = tiling.keeps_weights ? inner : outer;
        const std::uint32_t kernel = (tiling.keeps_weights ? outer : inner) * tiling.kernels;
        const Box box{{kernel, std::min(tiling.kernels, all.channels - kernel)},
                      side_share(piece.step, all.height, tiling.line_parts, place / tiling.column_parts),
                      side_share(piece.step, all.width, tiling.column_parts, place % tiling.column_parts)};
        const Step step = part(target, piece.step, box);
        tiles.push_back({step, job_of(target, step, weights)});
        if (!step.conv()) continue;

        arch::BufferUse& buffer = tiles.back().job.conv.buffer;
        buffer.data_banks = piece.data_banks;
        buffer.weight_banks = usable_banks(target, step) - piece.data_banks;
        const bool reuses = inner > 0 && index > first;
        const bool keeps = inner + 1 < inner_count;
        if (tiling.keeps_weights) {
            buffer.reuse_weights = reuses;
            buffer.keep_weights = keeps;
        } else if (step.conv()->groups == 1) {
            buffer.reuse_data = reuses;
            buffer.keep_data = keeps;
        }
    }
}

void relocate(arch::Job& job, const Locator& locate) {
    const auto move = [&](arch::Location& at) { at = locate(at); };
    const auto move_address = [&](std::uint64_t& address) { address = locate({.address = address}).address; };
    if (job.has_conv()) {
        arch::Convolution& conv = job.conv;
        move(conv.input.at);
        move(conv.weights.at);
        if (conv.image.uv_line_stride != 0) move_address(conv.image.uv_address);
        if (conv.weights.compressed) {
            move_address(conv.weights.mask_address);
            move_address(conv.weights.group_sizes_address);
        }
    }
    if (job.sdp_reads_memory()) move(job.sdp.input.at);
    if (job.sdp_writes_memory()) move(job.sdp.output.at);
    for (arch::SdpStage* stage : {&job.sdp.bs, &job.sdp.bn, &job.sdp.ew}) {
        if (stage->stream.enabled) move(stage->stream.at);
    }
    if (job.pipeline == arch::Pipeline::pdp) move(job.pdp.input.at);
    if (job.has_pdp()) move(job.pdp.output.at);
    if (job.pipeline == arch::Pipeline::cdp) {
        move(job.cdp.input.at);
        move(job.cdp.output.at);
    }
    if (job.pipeline == arch::Pipeline::rubik) {
        move(job.rubik.input.at);
        move(job.rubik.output.at);
    }
}

}  // namespace dlavp::compiler::schedule
