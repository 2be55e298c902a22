#include "dlavp/compiler/schedule/rough_cycles.h"

#include <algorithm>

namespace dlavp::compiler::schedule {
namespace {

using arch::align_up;
using arch::divide_up;

/// Roughly what an engine takes to fill and empty its pipeline.
constexpr double pipeline_cycles = 60;

double transfer_cycles(const Target& target, double bytes) {
    return bytes / target.config.bus_bytes() * target.surroundings().dram.cycles_per_beat;
}

double stored_bytes(const Target& target, arch::Size size) {
    return static_cast<double>(size.positions()) * align_up(size.channels, target.lanes()) *
           arch::element_bytes(target.precision);
}

/// Cycles in the slowest engine that the results pass through.
double engine_cycles(const Target& target, const Step& step, arch::Size unpooled) {
    const arch::Config& config = target.config;
    std::uint32_t rate = step.cdp ? config.cdp_throughput : config.memory_atom;
    if (step.sdp) rate = step.sdp->ew.setup.enabled ? config.sdp_ew_throughput : config.sdp_throughput;
    if (step.pool) rate = std::min(rate, config.pdp_throughput);
    return static_cast<double>(unpooled.positions()) * align_up(unpooled.channels, target.lanes()) / rate;
}

double mac_cycles(const Target& target, const Step& step, arch::Size output, std::uint32_t band) {
    const arch::Pair kernel = step.conv()->kernel;
    const std::uint32_t group = target.group_kernels();
    const double groups = divide_up(output.channels, group);
    if (!step.image) {
        const double passes = divide_up(band, target.config.atomic_c) * kernel.x * kernel.y;
        return groups * passes * static_cast<double>(std::max<std::uint64_t>(output.positions(), group));
    }
    const double passes =
        divide_up(kernel.x * band, target.config.atomic_c) * divide_up(kernel.y, step.image->y_extension);
    return groups * passes * output.height * std::max(output.width, group);
}

double operand_bytes(const Target& target, const Step& step, arch::Size unpooled) {
    double bytes = 0;
    for (std::size_t i = 0; step.sdp && i < step.operands.size(); ++i) {
        const arch::OperandStream& stream = step.stages()[i]->setup.stream;
        if (stream.enabled && stream.per_element) bytes += stored_bytes(target, unpooled);
    }
    return bytes;
}

}  // namespace

double rough_cycles(const Target& target, const Step& step, const Tiling& tiling, std::uint32_t band,
                    Prefetch prefetch) {
    const arch::Size all = step.output.size;
    const arch::Size tile{divide_up(all.width, tiling.column_parts), divide_up(all.height, tiling.line_parts),
                          tiling.kernels};
    const arch::Size unpooled = largest_unpooled(step, tile);
    const double blocks = divide_up(all.channels, tiling.kernels);
    const double jobs = blocks * tiling.tiles();
    // Tiles at the edges are smaller than the largest.
    const double fill = stored_bytes(target, all) / (jobs * stored_bytes(target, tile));
    const auto latency = static_cast<double>(target.surroundings().dram.latency);
    const auto host = static_cast<double>(target.surroundings().host_programming);
    const double streams = transfer_cycles(target, operand_bytes(target, step, unpooled));
    double work = engine_cycles(target, step, unpooled);
    if (!step.conv()) {
        work = std::max(work, transfer_cycles(target, stored_bytes(target, unpooled)) + streams);
        return jobs * std::max(work * fill + pipeline_cycles + 2 * latency, host);
    }

    const program::Convolution& conv = *step.conv();
    arch::Size read = largest_input(step, tile);
    read.channels = band;
    const double element = arch::element_bytes(target.precision);
    const double input_bytes =
        step.image ? static_cast<double>(read.positions()) * band * element : stored_bytes(target, read);
    const double input = transfer_cycles(target, input_bytes) + latency;
    const double weights = transfer_cycles(target, element * conv.kernel.x * conv.kernel.y * band * tiling.kernels);
    const double first_group = weights / divide_up(tiling.kernels, target.group_kernels());
    const double inputs_each = tiling.keeps_weights || conv.groups > 1 ? input : input / blocks;
    const double weights_each = tiling.keeps_weights ? weights / tiling.tiles() : weights;

    work = std::max(work, mac_cycles(target, step, unpooled, band)) * fill;
    const double waiting = (prefetch.input ? 0 : inputs_each) + (prefetch.weights ? 0 : weights_each);
    const double each = std::max({work + waiting, inputs_each + weights_each + streams, host}) + pipeline_cycles;
    return jobs * each + (prefetch.input ? input : 0) + (prefetch.weights ? first_group : 0);
}

}  // namespace dlavp::compiler::schedule
