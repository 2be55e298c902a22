#include "dlavp/models/nvdla/timing/older/movers.h"

#include "dlavp/models/nvdla/timing/hardware.h"
#include "dlavp/models/nvdla/timing/older/port.h"

namespace dlavp::timing::older {
namespace {

/// What a block costs, as a mean over the lines.
struct Block {
    Time beats = 0;  ///< It is read in so many.
    Time in = 0;     ///< It enters the register file in so many cycles.
    Time out = 0;    ///< It leaves in so many, unless the write path holds it up.
    Time write = 0;
    Time results = 0;  ///< It is written in so many beats.
};

/// So many atoms, from the atom `first` on, of `count` of the region's lines, if they are read and if they are written.
Block piece_of_lines(arch::Region region, Count first, Count atoms, Count count = 1) {
    region.at.address += first * design.memory_atom;
    region.line_bytes = atoms * design.memory_atom;
    const PortCost cost = port_cost(region);
    const Time share = static_cast<Time>(count) / region.lines / region.surfaces;
    const Time words = static_cast<Time>(cost.words) * share;
    const Time beats = static_cast<Time>(cost.beats) * share;
    return {beats, words, words, cost.write_cycles * share, beats};
}

Block joined(const Block& read, const Block& written) {
    return {read.beats, read.in, written.out, written.write, written.results};
}

/// RUBIK's work on one output line of one surface, which it does in blocks.
class RubikLine {
public:
    explicit RubikLine(const arch::Rubik& op)
        : op_(op),
          input_(arch::rubik_input_region(design, op)),
          output_(arch::rubik_output_region(design, op)),
          positions_(contracts() ? rubik::contracted_positions : rubik::block_positions) {}

    Count positions() const { return positions_; }
    /// Atoms of a plane that hold so many positions.
    Count planar(Count count) const { return divide_up(count * element_bytes(op_.precision), design.memory_atom); }
    Block first_block(Count planes) const { return block(0, std::min<Count>(positions_, width()), planes); }
    Block last_block(Count planes) const { return block(before_last(), width() - before_last(), planes); }

    Time beats(Count planes) const { return whole_blocks() * first_block(planes).beats + last_block(planes).beats; }
    Time results(Count planes) const {
        return whole_blocks() * first_block(planes).results + last_block(planes).results;
    }
    /// One block enters while the one before it leaves.
    Time cycles(Count planes) const {
        const Block whole = first_block(planes);
        const Block last = last_block(planes);
        const Time write = whole_blocks() * whole.write + last.write;
        if (before_last() == 0) return std::max({last.in, last.out, write});
        const Time leaves = std::max(whole.out, whole.write - write_queue);
        return std::max(write, (whole_blocks() - 1) * std::max(whole.in, whole.out) + std::max(last.in, leaves) +
                                   std::max(whole.in, last.out));
    }

private:
    bool contracts() const { return op_.mode == arch::RubikMode::contract; }
    Count width() const { return op_.input.size.width; }
    Count before_last() const { return (width() - 1) / positions_ * positions_; }
    Time whole_blocks() const { return static_cast<Time>(divide_up(before_last(), positions_)); }

    Block block(Count first, Count count, Count planes) const {
        if (op_.mode == arch::RubikMode::split) {
            return joined(piece_of_lines(input_, first, count),
                          piece_of_lines(output_, planar(first), planar(count), planes));
        }
        if (op_.mode == arch::RubikMode::merge) {
            return joined(piece_of_lines(input_, planar(first), planar(count), planes),
                          piece_of_lines(output_, first, count));
        }
        // A position's atoms leave two at a time, and one request writes the whole line.
        const Block line = piece_of_lines(output_, 0, op_.output.size.width);
        const Time share = static_cast<Time>(count) / static_cast<Time>(width());
        return joined(piece_of_lines(input_, first, count, op_.stride.x),
                      {.out = static_cast<Time>(count * divide_up(op_.stride.x, 2)),
                       .write = line.write * share,
                       .results = line.results * share});
    }

    const arch::Rubik& op_;
    arch::Region input_;
    arch::Region output_;
    Count positions_;
};

}  // namespace

// Each transfer goes as fast as its writes.
void adapt_bdma(const arch::Bdma& op, EnginePlan& plan) {
    const auto append = [](Regions& regions, const arch::Region& region) {
        const PortCost cost = port_cost(region);
        Regions own{region};
        add_shared_beats(own, cost.beats);
        regions.insert(regions.end(), own.begin(), own.end());
        return cost;
    };
    StreamPlan& input = plan.reads.front();
    input.regions.clear();
    plan.writes.clear();
    plan.phases.clear();
    PortCost reads;
    for (std::uint32_t index = 0; index < op.count; ++index) {
        const arch::BdmaTransfer& transfer = op.transfers[index];
        const PortCost in = append(input.regions, arch::bdma_region(transfer, transfer.source));
        const PortCost out = append(plan.writes, arch::bdma_region(transfer, transfer.destination));
        plan.phases.push_back({in.beats, out.write_cycles / static_cast<Time>(in.beats)});
        reads += in;
    }
    set_stream(input, reads, bdma::fifo_beats, 0);
    plan.start = bdma::start;
}

// The last surface may have fewer planes than the others, and so another balance of reads and writes.
void adapt_rubik(const arch::Rubik& op, EnginePlan& plan) {
    const RubikLine line(op);
    const Count planar = line.planar(line.positions());
    const PortCost in =
        port_cost(plan.reads.front().regions, op.mode == arch::RubikMode::merge ? planar : line.positions());
    const Count written = op.mode == arch::RubikMode::split   ? planar
                          : op.mode == arch::RubikMode::merge ? line.positions()
                                                              : 0;
    const PortCost out = port_cost(plan.writes, written);
    add_shared_beats(plan.writes, out.beats);

    const arch::Size size = op.output.size;
    const Count lanes = arch::atom_channels(design, op.precision);
    const Count before_last = (size.channels - 1) / lanes;
    const Count last_planes = size.channels - before_last * lanes;
    const auto lines = static_cast<Time>(before_last * size.height);
    const Count beats = std::min<Count>(in.beats - 1, std::llround(lines * line.beats(lanes)));
    const auto last_beats = static_cast<Time>(in.beats - beats);
    const Time last_cycles = size.height * line.cycles(last_planes);
    plan.phases.clear();
    if (beats > 0) {
        const Count results = std::min<Count>(out.beats - 1, std::llround(lines * line.results(lanes)));
        plan.phases.push_back({.atoms = beats,
                               .cycles_per_atom = lines * line.cycles(lanes) / static_cast<Time>(beats),
                               .results = results});
    }
    plan.phases.push_back({in.beats - beats, last_cycles / last_beats});

    const Block first = line.first_block(before_last > 0 ? lanes : last_planes);
    set_stream(plan.reads.front(), in, rubik::fifo_beats, rubik::blocks * std::llround(first.beats));
    plan.depth += std::min(first.beats, line.last_block(last_planes).write);
}

}  // namespace dlavp::timing::older
