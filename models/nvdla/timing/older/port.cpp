#include "dlavp/models/nvdla/timing/older/port.h"

#include <numeric>

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing::older {
namespace {

constexpr std::uint32_t atom_bytes = design.memory_atom;
constexpr std::uint32_t beat_bytes = design.bus_bytes();

constexpr Count beats_of(Count offset, Count atoms) { return (offset % 2 + atoms + 1) / 2; }

/// Of so many places, `stride` bytes apart, those that are an odd number of atoms from the first.
constexpr Count odd_steps(Count places, std::uint64_t stride) { return stride / atom_bytes % 2 == 0 ? 0 : places / 2; }

Count odd_lines(const arch::Region& region) {
    const Count lines = odd_steps(region.lines, region.line_stride);
    const Count surfaces = odd_steps(region.surfaces, region.surface_stride);
    const Count from_first = lines * (region.surfaces - surfaces) + (region.lines - lines) * surfaces;
    return region.at.address / atom_bytes % 2 == 0 ? from_first : Count{region.lines} * region.surfaces - from_first;
}

/// The bursts and the write cycles of one request, as a mean over the offsets at which the region's can start.
PortCost mean_request(const arch::Region& region, Count atoms, Count longest) {
    Count step = std::gcd(burst_atoms, longest);
    if (region.lines > 1) step = std::gcd(step, static_cast<Count>(region.line_stride / atom_bytes));
    if (region.surfaces > 1) step = std::gcd(step, static_cast<Count>(region.surface_stride / atom_bytes));
    const Time share = static_cast<Time>(step) / burst_atoms;
    PortCost cost;
    const Count first = static_cast<Count>(region.at.address / atom_bytes) % step;
    for (Count offset = first; offset < burst_atoms; offset += step) {
        cost.bursts += share * static_cast<Time>(divide_up(offset + atoms, burst_atoms));
        cost.write_cycles += share * write_cycles(offset, atoms);
    }
    return cost;
}

}  // namespace

// The request's command takes a cycle, and so does each burst's. A whole burst from an odd atom needs a fifth word of
// input. The arbiter gathers a burst before it sends it, which holds up a single beat behind four.
Time write_cycles(Count offset, Count atoms) {
    const Count first = std::min(atoms, burst_atoms - offset);
    const Count whole = (atoms - first) / burst_atoms;
    const Count last = (atoms - first) % burst_atoms;
    const Count first_beats = beats_of(offset, first);
    const Count last_beats = beats_of(0, last);
    const Count longest = burst_atoms / 2;
    const Count before_last = whole > 0 ? longest : first_beats;
    const Count before_first = last > 0 ? last_beats : before_last;
    const bool held_up = (last_beats == 1 && before_last == longest) || (first_beats == 1 && before_first == longest);
    const Count bursts = 1 + whole + Count{last > 0};
    return static_cast<Time>(1 + bursts + beats_of(offset, atoms) + whole * (offset % 2) + Count{held_up});
}

PortCost port_cost(const arch::Region& region, Count longest) {
    const auto line_atoms = static_cast<Count>(arch::divide_up(region.line_bytes, atom_bytes));
    if (line_atoms == 0) return {};
    if (longest >= line_atoms) longest = 0;
    const Count lines = Count{region.lines} * region.surfaces;
    const Count odd = odd_lines(region);
    PortCost cost;
    const auto add = [&](Count requests, Count atoms) {
        if (atoms == 0) return;
        const PortCost one = mean_request(region, atoms, longest);
        const auto all = static_cast<Time>(requests * lines);
        cost += {requests * (odd * beats_of(1, atoms) + (lines - odd) * beats_of(0, atoms)),
                 requests * lines * beats_of(0, atoms), all * one.bursts, all * one.write_cycles};
    };
    if (longest != 0) add(line_atoms / longest, longest);
    add(1, longest == 0 ? line_atoms : line_atoms % longest);
    return cost;
}

PortCost port_cost(const Regions& regions, Count longest) {
    PortCost cost;
    for (const arch::Region& region : regions) cost += port_cost(region, longest);
    return cost;
}

void add_shared_beats(Regions& regions, Count beats) {
    Count missing = beats - beats_in(regions, beat_bytes);
    for (std::size_t index = 0, count = regions.size(); index < count && missing > 0; ++index) {
        const arch::Region region = regions[index];
        if (region.bytes() == 0) continue;
        const Count again = std::min(missing, static_cast<Count>(arch::divide_up(region.extent(), beat_bytes)));
        regions.push_back({region.at, static_cast<std::uint64_t>(again) * beat_bytes});
        missing -= again;
    }
}

void set_stream(StreamPlan& stream, const PortCost& cost, Count fifo_words, Count buffer_words) {
    if (cost.words == 0) return;
    add_shared_beats(stream.regions, cost.beats);
    stream.fifo_beats = fifo_words * cost.beats / cost.words;
    stream.buffer_beats = buffer_words * cost.beats / cost.words;
}

}  // namespace dlavp::timing::older
