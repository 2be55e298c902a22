#include "dlavp/models/nvdla/timing/older/engines.h"

#include "dlavp/models/nvdla/timing/hardware.h"
#include "dlavp/models/nvdla/timing/older/movers.h"
#include "dlavp/models/nvdla/timing/older/port.h"

namespace dlavp::timing::older {
namespace {

/// No engine is faster than its write path.
void set_writes(EnginePlan& plan, const PortCost& cost) {
    add_shared_beats(plan.writes, cost.beats);
    const Time cycles = cost.write_cycles / static_cast<Time>(plan.atoms());
    if (cost.write_cycles <= plan.cycles()) return;
    for (Phase& phase : plan.phases) phase.cycles_per_atom = std::max(phase.cycles_per_atom, cycles);
    plan.back_pressure = Stall::write_back;
}

/// SDP asks for a cube of one position, or for operands by channel, in one request.
PortCost sdp_cost(const Regions& regions, bool one_request, Count longest) {
    return one_request ? port_cost({regions.front().at, regions.front().bytes()}) : port_cost(regions, longest);
}

// With batches, and from int8 to int16, SDP writes the two positions that share a beat of one region, and then the same
// two of its siblings. In a sibling that is an odd number of atoms away, they lie in two beats.
PortCost paired_cost(const arch::Region& leader, Count siblings, std::uint64_t sibling_stride) {
    const Count requests = port_cost(leader).beats;
    const Count split = sibling_stride / design.memory_atom % 2 == 0 ? 0 : siblings / 2;
    const Count pairs = static_cast<Count>(leader.bytes() / design.memory_atom) - requests;
    const Time dearer = write_cycles(1, 2) - write_cycles(0, 2);
    return {.beats = siblings * requests + split * pairs,
            .write_cycles = static_cast<Time>(siblings * requests) * write_cycles(0, 2) +
                            static_cast<Time>(split * pairs) * dearer};
}

PortCost sdp_write_cost(const arch::Sdp& op, const Regions& regions) {
    arch::Region leader = regions.front();
    if (op.batches > 1) return paired_cost(leader, op.batches, op.output.batch_stride);
    const bool one_position = op.input.size.positions() == 1;
    if (one_position || element_bytes(op.output_precision) <= element_bytes(op.precision)) {
        return sdp_cost(regions, one_position, op.winograd ? 2 : 0);
    }
    leader.surfaces /= 2;
    leader.surface_stride *= 2;
    return paired_cost(leader, 2, op.output.surface_stride);
}

void adapt_sdp(const arch::Job& job, EnginePlan& plan) {
    const arch::Sdp& op = job.sdp;
    const bool one_position = op.input.size.positions() == 1;
    for (StreamPlan& stream : plan.reads) {
        const arch::Region& region = stream.regions.front();
        const auto position_atoms = static_cast<Count>(region.line_bytes / design.memory_atom / op.input.size.width);
        const PortCost cost =
            sdp_cost(stream.regions, one_position || stream.per_channel, op.winograd ? 2 * position_atoms : 0);
        const bool wide = stream.client == Client::sdp_bs || stream.client == Client::sdp_bn;
        set_stream(stream, cost, wide ? operand_fifo_beats : sdp_fifo_beats,
                   std::min(stream.buffer_beats, sdp::unpacked_beats));
    }
    if (!job.sdp_feeds_pdp() && !plan.writes.empty()) set_writes(plan, sdp_write_cost(op, plan.writes));
}

void adapt_pdp(const arch::Job& job, EnginePlan& plan) {
    if (job.pipeline == arch::Pipeline::pdp) {
        StreamPlan& input = plan.reads.front();
        set_stream(input, port_cost(input.regions), pdp_fifo_beats, input.buffer_beats / 2);
    }
    if (job.pdp.precision == arch::Precision::fp16 && job.pdp.method == arch::PoolMethod::average) {
        plan.depth += pdp_fp16_depth;
    }
    set_writes(plan, port_cost(plan.writes));
}

void adapt_cdp(const arch::Cdp& op, EnginePlan& plan) {
    StreamPlan& input = plan.reads.front();
    set_stream(input, port_cost(input.regions), pdp_fifo_beats, input.buffer_beats / 2);
    add_shared_beats(plan.writes, port_cost(plan.writes).beats);

    const Count width = op.input.size.width;
    const Count surfaces = arch::surface_count(design, op.precision, op.input.size.channels);
    const Count last_block = (width - 1) % cdp::block_positions + 1;
    const Count wide_blocks = (width - 1) / cdp::block_positions + Count{last_block > cdp_gathered_positions};
    // The wait of a line's narrower last block hides one of the waits for WDMA.
    const bool hides = op.sum_squares && width > cdp::block_positions && last_block <= cdp_gathered_positions;
    const bool fp16 = op.precision == arch::Precision::fp16;
    plan.phases.front().cycles_per_atom += static_cast<Time>(wide_blocks * surfaces - Count{hides}) *
                                           (fp16 ? cdp_fp16_command_wait : cdp_command_wait) /
                                           static_cast<Time>(width * surfaces);
    if (fp16) plan.depth += cdp_fp16_depth;
}

}  // namespace

void adapt_plan(const arch::Job& job, EnginePlan& plan) {
    if (job.has_sdp()) adapt_sdp(job, plan);
    if (job.has_pdp()) adapt_pdp(job, plan);
    if (job.pipeline == arch::Pipeline::cdp) adapt_cdp(job.cdp, plan);
    if (job.pipeline == arch::Pipeline::bdma) adapt_bdma(job.bdma, plan);
    if (job.pipeline == arch::Pipeline::rubik) adapt_rubik(job.rubik, plan);
}

}  // namespace dlavp::timing::older
