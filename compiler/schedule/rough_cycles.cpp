#include "dlavp/compiler/schedule/rough_cycles.h"

#include <algorithm>

namespace dlavp::compiler::schedule {
namespace {

using arch::align_up;
using arch::divide_up;

/// Roughly what an engine takes to fill and empty its pipeline.
constexpr double pipeline_cycles = 60;
/// The mask takes a bank from the weights, and CDMA cannot fetch those ahead across such a change.
constexpr double compression_cycles = 400;

double stored_bytes(const Target& target, arch::Size size) { return static_cast<double>(packed_bytes(target, size)); }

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
    if (step.is_winograd()) {
        // An atomic operation gives 2 x 2 positions.
        return groups * divide_up(band, arch::winograd_block_channels) * static_cast<double>(output.positions()) / 4;
    }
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

/// What the average hardware layer of a tiling does.
struct Load {
    double work = 0;  ///< cycles
    double input_bytes = 0;
    double weight_bytes = 0;
    double other_bytes = 0;  ///< which stream in while it works
    double first_bytes = 0;  ///< of the first layer, which nothing hides though later fetches are hidden
};

Load load_of(const Target& target, const Step& step, const Tiling& tiling, std::uint32_t band, Prefetch prefetch) {
    const arch::Size all = step.output.size;
    const arch::Size tile{divide_up(all.width, tiling.column_parts), divide_up(all.height, tiling.line_parts),
                          tiling.kernels};
    const arch::Size unpooled = largest_unpooled(step, tile);
    const double blocks = divide_up(all.channels, tiling.kernels);
    // Tiles at the edges are smaller than the largest.
    const double fill = stored_bytes(target, all) / (blocks * tiling.tiles() * stored_bytes(target, tile));
    Load load{.work = engine_cycles(target, step, unpooled) * fill,
              .other_bytes = operand_bytes(target, step, unpooled) * fill};
    if (!step.conv()) {
        load.other_bytes += stored_bytes(target, unpooled) * fill;
        return load;
    }

    const program::Convolution& conv = *step.conv();
    arch::Size read = largest_input(step, tile);
    read.channels = band;
    const double element = arch::element_bytes(target.precision);
    const double input =
        step.image ? static_cast<double>(read.positions()) * band * element : stored_bytes(target, read);
    const double weights = step.compressed ? static_cast<double>(tiling.weight_bytes) / blocks
                                           : element * conv.kernel.x * conv.kernel.y * band * tiling.kernels;
    load.work = std::max(load.work, mac_cycles(target, step, unpooled, band) * fill);
    load.input_bytes = tiling.keeps_weights || conv.groups > 1 ? input : input / blocks;
    load.weight_bytes = tiling.keeps_weights ? weights / tiling.tiles() : weights;
    if (prefetch.input) load.first_bytes += input;
    if (prefetch.weights) load.first_bytes += weights / divide_up(tiling.kernels, target.group_kernels());
    return load;
}

/// Of the input and the output, where a tiling cuts them into columns.
double broken_lines(const Target& target, const Step& step, const Tiling& tiling) {
    if (tiling.column_parts == 1) return 0;
    const auto lines = [&](arch::Size size) { return 1.0 * size.height * divide_up(size.channels, target.lanes()); };
    return tiling.column_parts * (lines(step.input.size) + lines(step.output.size));
}

}  // namespace

double rough_cycles(const Target& target, const Step& step, const Tiling& tiling, std::uint32_t band,
                    Prefetch prefetch) {
    const Load load = load_of(target, step, tiling, band, prefetch);
    const double jobs = static_cast<double>(tiling.tiles()) * divide_up(step.output.size.channels, tiling.kernels);
    const double bytes = load.input_bytes + load.weight_bytes + load.other_bytes;
    const double awaited = (prefetch.input ? 0 : load.input_bytes) + (prefetch.weights ? 0 : load.weight_bytes);
    double cycles = 0;
    for (const Memory memory : priced_memories) {
        const timing::SimplePlatform around = target.surroundings(memory);
        const double per_byte = around.dram.cycles_per_beat / target.config.bus_bytes();
        const double latency = prefetch.input ? 0 : static_cast<double>(around.dram.latency);
        const double each = std::max(
            {load.work + awaited * per_byte + latency, bytes * per_byte, static_cast<double>(around.host_programming)});
        cycles += jobs * (each + pipeline_cycles) + load.first_bytes * per_byte;
    }
    return cycles / priced_memories.size() + jobs * bytes * cycles_per_dram_byte +
           broken_lines(target, step, tiling) * cycles_per_broken_line + (step.compressed ? compression_cycles : 0);
}

}  // namespace dlavp::compiler::schedule
