#include "dlavp/models/nvdla/timing/engine/plan.h"

#include "dlavp/models/nvdla/timing/engine/pdp_flush.h"
#include "dlavp/models/nvdla/timing/extensions/depthwise.h"
#include "dlavp/models/nvdla/timing/hardware.h"
#include "dlavp/models/nvdla/timing/older/engines.h"

namespace dlavp::timing {
namespace {

/// PDP's and CDP's throughputs count bytes, and SDP's elements.
Time atom_cycles(Count per_atom, Count per_cycle) { return static_cast<Time>(per_atom) / static_cast<Time>(per_cycle); }

Regions regions_of(const arch::Config& config, const arch::Job& job, arch::Role wanted) {
    Regions regions;
    arch::for_each_region(config, job, [&](arch::Role role, const arch::Region& region) {
        if (role == wanted) regions.push_back(region);
    });
    return regions;
}

Time stage_depth(const arch::SdpStage& stage) {
    if (!stage.enabled) return 0;
    return sdp::stage_depth + (stage.alu.enabled ? sdp::alu_depth : 0) +
           (stage.mul.enabled ? sdp::multiplier_depth : 0) + (stage.use_lut ? sdp::lut_depth : 0);
}

/// What the older design adds to the depth of an enabled stage.
Time retiming(const arch::Config& config, const arch::SdpStage& stage, Time older_depth) {
    return config.older_design && stage.enabled
               ? older_depth + (stage.use_lut ? older::lut_depth : 0) - stage_depth(stage)
               : 0;
}

/// Beats that a stage holds when what follows it is blocked.
Time stage_capacity(const arch::SdpStage& stage) {
    if (!stage.enabled) return 0;
    return sdp::stage_depth + (stage_depth(stage) - sdp::stage_depth) * sdp::beats_per_skid_register;
}

/// Cycles that an engine of `cycles_per_atom` takes for what SDP's input takes in one.
Time beat_cycles(const arch::Config& config, const arch::Sdp& op, Time cycles_per_atom) {
    return cycles_per_atom * config.sdp_throughput / arch::atom_channels(config, op.precision);
}

/// How far CACC may run ahead of a slow stage, beyond the time that results take to get there anyway. `depth` is the
/// number of registers before that stage, apart from BS and BN.
Time slack_before(const arch::Sdp& op, Time depth, Time cycles_per_beat) {
    if (cycles_per_beat <= 1) return 0;
    return (depth + stage_capacity(op.bs) + stage_capacity(op.bn)) * cycles_per_beat -
           (depth + stage_depth(op.bs) + stage_depth(op.bn));
}

EnginePlan plan_sdp(const arch::Config& config, const arch::Job& job) {
    const arch::Sdp& op = job.sdp;
    const bool uses_ew = op.ew.enabled && config.sdp_ew;
    const Count throughput = uses_ew ? config.sdp_ew_throughput : config.sdp_throughput;
    const Count atoms = static_cast<Count>(op.input.size.positions()) * op.batches *
                        arch::surface_count(config, op.precision, op.input.size.channels);
    const Time stages = stage_depth(op.bs) + stage_depth(op.bn) + retiming(config, op.bs, older::stage_depth) +
                        retiming(config, op.bn, older::stage_depth);
    const Time ew_depth = uses_ew ? stage_depth(op.ew) + retiming(config, op.ew, older::ew_depth) : 0;

    EnginePlan plan;
    plan.phases = {{atoms, atom_cycles(arch::atom_channels(config, op.precision), throughput)}};
    plan.writes = regions_of(config, job, arch::Role::output);
    plan.depth = sdp::depth(config) + stages + ew_depth;
    plan.sdp_depth = sdp::depth_to_pdp + stages + ew_depth;
    plan.slack = slack_before(op, sdp::depth_to_ew, beat_cycles(config, op, plan.phases[0].cycles_per_atom));
    if (job.sdp_reads_memory()) {
        plan.reads.push_back({Client::sdp, regions_of(config, job, arch::Role::input),
                              mcif::read_fifo_beats(config, config.sdp_throughput), sdp::input_atoms});
    }
    const auto operands = [&](const arch::SdpStage& stage, Client client, arch::Role role, Count elements) {
        if (!stage.stream.enabled) return;
        plan.reads.push_back(
            {client, regions_of(config, job, role), mcif::read_fifo_beats(config, sdp::operand_bytes * elements),
             stage.stream.per_element ? sdp::unpacked_beats + sdp::ordered_atoms * stage.stream.element_bytes() : 0,
             !stage.stream.per_element && op.input.size.positions() > 1, true});
    };
    operands(op.bs, Client::sdp_bs, arch::Role::bs_operands, config.sdp_throughput);
    operands(op.bn, Client::sdp_bn, arch::Role::bn_operands, config.sdp_throughput);
    if (config.sdp_ew) operands(op.ew, Client::sdp_ew, arch::Role::ew_operands, config.sdp_ew_throughput);
    if (job.sdp_reads_memory() && plan.reads.size() > 1) plan.depth += sdp::operand_unpacking;
    return plan;
}

/// PDP pools one strip after another, each through all its surfaces. `least_cycles` is for an atom from SDP.
void plan_strips(const arch::Config& config, const arch::Pdp& op, Time least_cycles, EnginePlan& plan, Regions& reads) {
    if (op.is_depthwise()) {
        reads = {arch::cube_region(config, op.precision, op.input)};
        return plan_depthwise(config, op, least_cycles, plan);
    }
    const Time own_cycles = atom_cycles(config.memory_atom, config.pdp_throughput);
    const arch::Size size = op.input.size;
    const PdpFlush bottom = bottom_flush(op);
    arch::Region input = arch::cube_region(config, op.precision, op.input);
    arch::Region output = arch::cube_region(config, op.precision, op.output);

    for (std::uint32_t strip = 0; strip < op.strips; ++strip) {
        const bool last = strip + 1 == op.strips;
        const Count overlap = strip == 0 ? 0 : Count{op.kernel.x} - op.stride.x;
        const Count width =
            std::max<Count>(1, op.strips == 1 ? size.width : op.input_widths.of(strip, op.strips) + overlap);
        const Count out_width = op.strips == 1 ? op.output.size.width : op.output_widths.of(strip, op.strips);
        input.at.address += input.line_bytes * (strip > 0) - overlap * config.memory_atom;
        output.at.address += output.line_bytes * (strip > 0);
        input.line_bytes = width * config.memory_atom;
        output.line_bytes = out_width * config.memory_atom;
        reads.push_back(input);
        plan.writes.push_back(output);

        const Time out_line =
            static_cast<Time>(out_width) * own_cycles + (out_width == 1 ? pdp::one_position_pause : 0);
        const PdpFlush right = right_flush(op, strip);
        const auto positions = [&](Count count) { return static_cast<Time>(count) * own_cycles; };
        const Time line =
            std::max({positions(width + right.exposed), out_line, static_cast<Time>(width) * least_cycles});
        // While lines are flushed, the next surface or strip gets as far as its first result.
        const auto pause = [&](Count lines, Time more) {
            return std::max<Time>(0, static_cast<Time>(lines) * out_line + more);
        };
        const Phase surface{width * size.height, line / static_cast<Time>(width),
                            pause(bottom.exposed, -positions(right.quiet_input)), input.surfaces - 1};
        if (surface.repeats > 0) plan.phases.push_back(surface);
        const Time last_line = last ? positions(right.hidden()) : -positions(op.kernel.x - 1);
        plan.phases.push_back({surface.atoms, surface.cycles_per_atom, pause(bottom.results, last_line)});
    }
}

EnginePlan plan_pdp(const arch::Config& config, const arch::Pdp& op) {
    EnginePlan plan{.writer = Client::pdp, .depth = pdp::depth(config)};
    Regions reads;
    plan_strips(config, op, 0, plan, reads);
    // The depthwise engine takes an atom a cycle, and its line buffer has room for a round trip of them.
    const Count fifo_beats =
        op.is_depthwise() ? config.design_latency : mcif::read_fifo_beats(config, config.pdp_throughput);
    plan.reads.push_back({Client::pdp, reads, fifo_beats, mcif::reorder_atoms});
    return plan;
}

EnginePlan plan_sdp_pdp(const arch::Config& config, const arch::Job& job) {
    EnginePlan plan = plan_sdp(config, job);
    const Time sdp_cycles = plan.phases.front().cycles_per_atom;
    plan.phases.clear();
    plan.writes.clear();
    plan.writer = Client::pdp;
    plan.depth += pdp::depth_after_sdp;
    Regions unread;
    plan_strips(config, job.pdp, sdp_cycles, plan, unread);
    const Time pdp_cycles = job.pdp.is_depthwise() ? plan.phases.front().cycles_per_atom
                                                   : atom_cycles(config.memory_atom, config.pdp_throughput);
    if (pdp_cycles >= sdp_cycles) plan.back_pressure = Stall::pdp_back_pressure;
    if (pdp_cycles > sdp_cycles) {
        const Time cycles_per_beat = beat_cycles(config, job.sdp, pdp_cycles);
        const Time queued = pdp::input_queue * cycles_per_beat;
        plan.slack = slack_before(job.sdp, sdp::depth_to_pdp, cycles_per_beat) + queued;
        plan.sdp_depth -= queued;
    }
    return plan;
}

/// A cube as CDP goes through it: line by line, a block of positions at a time.
Regions cdp_blocks(const arch::Config& config, const arch::Cdp& op, const arch::Cube& cube) {
    const arch::Region whole = arch::cube_region(config, op.precision, cube);
    const std::uint64_t block = cdp::block_positions * config.memory_atom;
    const auto blocks = static_cast<std::uint32_t>(whole.line_bytes / block);
    Regions regions;
    for (std::uint32_t line = 0; line < whole.lines; ++line) {
        const arch::Location at = whole.at + line * whole.line_stride;
        regions.push_back({at, block, whole.surfaces, whole.surface_stride, blocks, block});
        regions.push_back({at + blocks * block, whole.line_bytes % block, whole.surfaces, whole.surface_stride});
    }
    return regions;
}

// The last channels of a block are summed while the first of the next come in. If that block is narrower, its input
// waits for the positions that it lacks.
EnginePlan plan_cdp(const arch::Config& config, const arch::Cdp& op) {
    const arch::Size size = op.input.size;
    const Count line_atoms = Count{size.width} * arch::surface_count(config, op.precision, size.channels);
    const Count last_block = (size.width - 1) % cdp::block_positions + 1;
    const Count lag = op.sum_squares ? divide_up(cdp::lag_channels, config.cdp_throughput) : 0;
    const Count waits = size.width > cdp::block_positions ? (cdp::block_positions - last_block) * lag : 0;
    const Time cycles = atom_cycles(config.memory_atom, config.cdp_throughput) + atom_cycles(waits, line_atoms);
    return {.phases = {{line_atoms * size.height, std::max(cycles, cdp::write_cycles_per_atom(config))}},
            .reads = {{Client::cdp, cdp_blocks(config, op, op.input),
                       mcif::read_fifo_beats(config, config.cdp_throughput), mcif::reorder_atoms}},
            .blocks = {line_atoms, line_atoms / size.width * (size.width - last_block), last_block},
            .writer = Client::cdp,
            .writes = cdp_blocks(config, op, op.output),
            .depth = cdp::depth(config) + (op.sum_squares ? cdp::sum_depth : 0) +
                     static_cast<Time>(last_block) * (static_cast<Time>(lag) + cdp::write_cycles_per_atom(config))};
}

EnginePlan plan_mover(const arch::Config& config, const arch::Job& job, Client client, Count fifo_beats, Time depth) {
    EnginePlan plan{.reads = {{client, regions_of(config, job, arch::Role::input), fifo_beats}},
                    .writer = client,
                    .writes = regions_of(config, job, arch::Role::output),
                    .depth = depth};
    const auto beats = [&](const Regions& regions) { return beats_in(regions, config.bus_bytes()); };
    plan.phases = {{std::max<Count>({1, beats(plan.reads[0].regions), beats(plan.writes)})}};
    return plan;
}

EnginePlan plan_pipeline(const arch::Config& config, const arch::Job& job) {
    switch (job.pipeline) {
        case arch::Pipeline::pdp:
            return plan_pdp(config, job.pdp);
        case arch::Pipeline::cdp:
            return plan_cdp(config, job.cdp);
        case arch::Pipeline::bdma:
            return plan_mover(config, job, Client::bdma, bdma::fifo_beats, bdma::depth);
        case arch::Pipeline::rubik:
            return plan_mover(config, job, Client::rubik, rubik::fifo_beats, rubik::depth);
        default:
            return job.sdp_feeds_pdp() ? plan_sdp_pdp(config, job) : plan_sdp(config, job);
    }
}

}  // namespace

Count Blocks::place_of(Count atom) const {
    const Count in_line = atom % line_atoms;
    return in_line < wide_atoms ? in_line % cdp::block_positions : (in_line - wide_atoms) % last_width;
}

Count EnginePlan::atoms() const {
    Count total = 0;
    for (const Phase& phase : phases) total += phase.atoms * phase.repeats;
    return total;
}

Time EnginePlan::cycles() const {
    Time total = 0;
    for (const Phase& phase : phases) {
        total +=
            (static_cast<Time>(phase.atoms) * phase.cycles_per_atom + phase.pause) * static_cast<Time>(phase.repeats);
    }
    return total;
}

EnginePlan plan_engine(const arch::Config& config, const arch::Job& job) {
    EnginePlan plan = plan_pipeline(config, job);
    plan.start = mcif::rdma_start(config);
    plan.completion = mcif::completion_path(config);
    if (config.older_design) older::adapt_plan(job, plan);
    return plan;
}

}  // namespace dlavp::timing
