#include "dlavp/compiler/schedule/rubik.h"

#include <algorithm>

#include "dlavp/compiler/ir/program/limits.h"

namespace dlavp::compiler::schedule {
namespace {

using RubikMode = program::RubikLayer::Mode;

constexpr std::uint32_t longest_rubik_side = program::most_job_channels;

std::vector<Span> runs_of(std::uint32_t extent, std::uint32_t longest) {
    std::vector<Span> runs;
    for (std::uint32_t first = 0; first < extent; first += longest)
        runs.push_back({first, std::min(longest, extent - first)});
    return runs;
}

Span times(Span span, std::uint32_t factor) { return {span.first * factor, span.count * factor}; }

Step between(const Target& target, Step step, const Box& read, const Box& written) {
    step.input = crop(target, step.input, read);
    step.output = crop(target, step.output, written);
    step.unpooled = written.size();
    step.within = written;
    return step;
}

/// Whole atoms of channels go together, and the rest of the last one on its own.
std::vector<Step> transposing_steps(const Target& target, const Step& step) {
    const std::uint32_t channels = step.input.size.channels;
    std::vector<Step> steps;
    for (const Span band : runs_of(channels, std::max(channels / target.channel_atom(), 1U) * target.channel_atom())) {
        for (const Span planes : runs_of(step.output.size.channels, longest_rubik_side)) {
            steps.push_back(between(target, step, {band, {0, 1}, times(planes, 2)}, {planes, {0, 1}, band}));
        }
    }
    return steps;
}

}  // namespace

std::vector<Step> rubik_steps(const Target& target, const Step& step) {
    if (step.rubik()->source->mode == RubikMode::transpose) return transposing_steps(target, step);
    const bool repeats = step.rubik()->source->mode == RubikMode::repeat;
    const arch::Pair cell = step.rubik()->source->cell;
    const arch::Size from = step.input.size;
    std::vector<Step> steps;
    for (const Span channels : runs_of(from.channels, repeats ? target.channel_atom() : from.channels)) {
        const Span written = repeats ? channels : Span{0, step.output.size.channels};
        for (const Span lines : runs_of(from.height, longest_rubik_side / cell.y)) {
            for (const Span columns : runs_of(from.width, longest_rubik_side / cell.x)) {
                steps.push_back(between(target, step, {channels, lines, columns},
                                        {written, times(lines, cell.y), times(columns, cell.x)}));
            }
        }
    }
    return steps;
}

arch::Rubik rubik_descriptor(const Target& target, const Step& step, const Locator& locate) {
    arch::Rubik rubik{
        .precision = target.precision, .input = step.input.located(locate), .output = step.output.located(locate)};
    if (step.rubik()->source->mode == RubikMode::transpose) {
        // Every other position is a plane, and each of its atoms a line of that.
        const std::uint32_t channels = step.input.size.channels;
        const arch::Size size{std::min(channels, target.channel_atom()),
                              arch::divide_up(channels, target.channel_atom()), step.output.size.channels};
        rubik.mode = arch::RubikMode::merge;
        rubik.input = {rubik.input.at, size, step.input.surface_stride};
        rubik.input_plane_stride = 2 * target.config.memory_atom;
        rubik.output.size = size;
        rubik.output.line_stride = size.width * target.config.memory_atom;
        return rubik;
    }
    const std::uint32_t surfaces = arch::surface_count(target.config, target.precision, step.output.size.channels);
    rubik.stride = step.rubik()->source->cell;
    rubik.input.size.channels = surfaces * target.channel_atom() * rubik.stride.x * rubik.stride.y;
    // With no distance between them, all the blocks of channels are the same surface.
    if (step.rubik()->source->mode == RubikMode::repeat) rubik.input.surface_stride = 0;
    rubik.contract_stride_0 = surfaces * rubik.input.surface_stride;
    rubik.contract_stride_1 = rubik.stride.y * rubik.output.line_stride;
    return rubik;
}

}  // namespace dlavp::compiler::schedule
