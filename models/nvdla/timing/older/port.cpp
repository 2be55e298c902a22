#include "dlavp/models/nvdla/timing/older/port.h"

#include <array>

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing::older {
namespace {

constexpr std::uint32_t atom_bytes = design.memory_atom;
constexpr std::uint32_t beat_bytes = design.bus_bytes();

constexpr Count beats_of(Count offset, Count atoms) { return (offset % 2 + atoms + 1) / 2; }

/// The number of requests that start at each atom of a burst.
using Offsets = std::array<Count, burst_atoms>;

/// Repeats the requests so many times, each time `stride` atoms further on.
Offsets repeated(const Offsets& offsets, Count times, Count stride) {
    Offsets all{};
    for (Count offset = 0; offset < burst_atoms; ++offset) {
        if (offsets[offset] == 0) continue;
        for (Count step = 0; step < std::min(times, burst_atoms); ++step)
            all[(offset + step * stride) % burst_atoms] += offsets[offset] * divide_up(times - step, burst_atoms);
    }
    return all;
}

/// For a request in each of the region's lines, from its atom `first` on.
Offsets line_offsets(const arch::Region& region, Count first) {
    const auto atoms = [](std::uint64_t bytes) { return static_cast<Count>(bytes / atom_bytes % burst_atoms); };
    Offsets offsets{};
    offsets[(atoms(region.at.address) + first) % burst_atoms] = 1;
    offsets = repeated(offsets, region.lines, atoms(region.line_stride));
    return repeated(offsets, region.surfaces, atoms(region.surface_stride));
}

PortCost cost_of(const Offsets& offsets, Count atoms) {
    PortCost cost;
    for (Count offset = 0; offset < burst_atoms; ++offset) {
        const Count requests = offsets[offset];
        if (requests == 0) continue;
        cost += {requests * beats_of(offset, atoms), requests * beats_of(0, atoms),
                 static_cast<Time>(requests * divide_up(offset + atoms, burst_atoms)),
                 static_cast<Time>(requests) * write_cycles(offset, atoms)};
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
    const Count whole = longest == 0 ? 0 : (line_atoms - 1) / longest;
    PortCost cost = cost_of(line_offsets(region, whole * longest), line_atoms - whole * longest);
    if (whole > 0) cost += cost_of(repeated(line_offsets(region, 0), whole, longest), longest);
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
