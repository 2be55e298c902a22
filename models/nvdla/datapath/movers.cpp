#include "dlavp/models/nvdla/datapath/movers.h"

#include <algorithm>
#include <cstring>

#include "dlavp/models/nvdla/datapath/transfer.h"

namespace dlavp::datapath {
namespace {

/// Input channel group (dy * stride.x + dx) supplies the output positions at that offset in each stride-sized cell.
void contract(Context& context, const arch::Rubik& rubik) {
    const std::uint32_t atom = context.config.memory_atom;
    const arch::Size size = rubik.input.size;
    const arch::Region whole_output = rubik_output_region(context.config, rubik);
    const std::uint32_t surfaces = whole_output.surfaces;
    const std::uint64_t atoms = size.positions() * surfaces;
    const std::span<std::uint8_t> lines = context.output.take(atoms * atom * rubik.stride.x);

    for (std::uint32_t dy = 0; dy < rubik.stride.y; ++dy) {
        for (std::uint32_t dx = 0; dx < rubik.stride.x; ++dx) {
            arch::Region group = rubik_input_region(context.config, rubik);
            group.surfaces = surfaces;
            group.at = group.at + std::uint64_t{dy * rubik.stride.x + dx} * surfaces * group.surface_stride;
            const std::span<std::uint8_t> input = read_region(context.memory, group, context.input);
            for (std::uint64_t i = 0; i < atoms; ++i) {
                std::memcpy(&lines[(i * rubik.stride.x + dx) * atom], &input[i * atom], atom);
            }
        }
        write_region(
            context.memory,
            {whole_output.at + dy * whole_output.line_stride, std::uint64_t{size.width} * rubik.stride.x * atom,
             size.height, rubik.contract_stride_1, surfaces, whole_output.surface_stride},
            lines.data());
    }
}

/// Split and merge. What the output has beyond the real elements, in whole atoms, becomes zero.
void transpose(Context& context, const arch::Rubik& rubik) {
    const arch::Config& config = context.config;
    const bool split = rubik.mode == arch::RubikMode::split;
    const arch::Region source = rubik_input_region(config, rubik);
    const arch::Region destination = rubik_output_region(config, rubik);
    const std::span<std::uint8_t> input = read_region(context.memory, source, context.input);
    const std::span<std::uint8_t> output = context.output.take(destination.bytes());
    std::fill(output.begin(), output.end(), 0);

    const arch::Cube cube = packed_cube(config, rubik.precision, rubik.input.size);
    const std::uint64_t plane_line = split ? destination.line_bytes : source.line_bytes;
    const std::uint32_t bytes = element_bytes(rubik.precision);
    for (std::uint32_t c = 0; c < std::min(cube.size.channels, rubik.output.size.channels); ++c) {
        for (std::uint32_t y = 0; y < cube.size.height; ++y) {
            std::uint64_t in_cube = feature_offset(config, rubik.precision, cube, c, y, 0);
            std::uint64_t in_plane = (std::uint64_t{c} * cube.size.height + y) * plane_line;
            for (std::uint32_t x = 0; x < cube.size.width; ++x, in_cube += config.memory_atom, in_plane += bytes) {
                std::memcpy(&output[split ? in_plane : in_cube], &input[split ? in_cube : in_plane], bytes);
            }
        }
    }
    write_region(context.memory, destination, output.data());
}

}  // namespace

void run_bdma(Context& context, const arch::Bdma& bdma) {
    for (const arch::BdmaTransfer& transfer : std::span(bdma.transfers, bdma.count)) {
        const auto bytes = read_region(context.memory, bdma_region(transfer, transfer.source), context.input);
        write_region(context.memory, bdma_region(transfer, transfer.destination), bytes.data());
    }
}

void run_rubik(Context& context, const arch::Rubik& rubik) {
    if (rubik.mode == arch::RubikMode::contract) {
        contract(context, rubik);
    } else {
        transpose(context, rubik);
    }
}

}  // namespace dlavp::datapath
