#include "dlavp/compiler/schedule/placement.h"

#include <algorithm>

namespace dlavp::compiler::schedule {
namespace {

/// Memory that is held from one step to another, by one buffer or by several in turn.
struct LiveRange {
    std::vector<BufferId> buffers{};
    std::uint64_t bytes = 0;
    std::size_t first = 0;
    std::size_t last = 0;
    std::uint64_t traffic = 0;

    double traffic_density() const {
        return static_cast<double>(traffic) / static_cast<double>(bytes * (last - first + 1));
    }
};

/// Gives one for each buffer; that of a buffer which no step touches holds none.
std::vector<LiveRange> live_ranges(const Target& target, const Plan& plan) {
    std::vector<LiveRange> ranges(plan.buffers.size());
    // The steps of a group run at the same time, so each holds its buffers from the group's first to its last.
    for (std::size_t index = 0, first = 0, last = 0; index < plan.steps.size(); ++index) {
        if (index > last) first = last = index;
        const std::uint32_t group = plan.steps[index].parallel_group;
        while (group != 0 && last + 1 < plan.steps.size() && plan.steps[last + 1].parallel_group == group) ++last;
        for_each_access(target, plan.steps[index], [&](BufferId id, std::uint64_t bytes, bool /*written*/) {
            if (!plan.buffers[id].is_temporary()) return;
            LiveRange& live = ranges[id];
            if (live.buffers.empty()) live = {{id}, arch::align_up(plan.buffers[id].bytes, buffer_alignment), first};
            live.last = last;
            live.traffic += bytes;
        });
    }
    return ranges;
}

/// Gives the buffer of a cube that SDP reads element by element as it writes the output, and that the step uses no
/// other way.
std::optional<BufferId> overwritable_buffer(const Target& target, const Step& step, const Cube& cube) {
    const Cube& output = step.output;
    if (cube.at.offset != output.at.offset || cube.size != output.size || cube.line_stride != output.line_stride ||
        cube.surface_stride != output.surface_stride) {
        return {};
    }
    int uses = 0;
    for_each_access(target, step, [&](BufferId id, std::uint64_t, bool) { uses += id == cube.at.buffer ? 1 : 0; });
    return uses == 1 ? std::optional(cube.at.buffer) : std::nullopt;
}

void merge_in_place(const Target& target, const Plan& plan, std::vector<LiveRange>& ranges) {
    for (std::size_t index = 0; index < plan.steps.size(); ++index) {
        const Step& step = plan.steps[index];
        if (!step.sdp() || step.pool()) continue;
        LiveRange& output = ranges[step.output.at.buffer];
        const std::array<Cube, 3>& operands = step.sdp()->operands;
        for (const Cube* cube : {&step.input, &operands[0], &operands[1], &operands[2]}) {
            if (output.buffers.empty() || output.first != index || (cube == &step.input && step.conv())) continue;
            const std::optional<BufferId> id = overwritable_buffer(target, step, *cube);
            if (!id || ranges[*id].buffers.empty()) continue;
            LiveRange& operand = ranges[*id];
            if (operand.last != index || operand.bytes != output.bytes) continue;
            operand.buffers.push_back(output.buffers.front());
            output = {std::move(operand.buffers), output.bytes, operand.first, output.last,
                      operand.traffic + output.traffic};
            operand = {};
        }
    }
}

/// Gives each live range the lowest offset that is free throughout its life.
class Allocator {
public:
    Allocator(const Plan& plan, std::uint64_t capacity) : taken_(plan.steps.size() + 1), capacity_(capacity) {
        placement_.offsets.resize(plan.buffers.size());
    }

    /// With `rested`, the memory must also be free in the steps just before and after, which may then overlap with the
    /// range's own. Returns false if there is no room.
    bool place(const LiveRange& live, bool rested) {
        const std::size_t first = rested && live.first > 0 ? live.first - 1 : live.first;
        const std::size_t last = rested ? live.last + 1 : live.last;
        std::vector<Range> others;
        for (std::size_t step = first; step <= last; ++step) {
            for (const Range& range : taken_[step]) {
                if (step == std::max(range.first_step, first)) others.push_back(range);
            }
        }
        std::sort(others.begin(), others.end(), [](const Range& a, const Range& b) { return a.begin < b.begin; });
        std::uint64_t offset = 0;
        for (const Range& other : others) {
            if (offset + live.bytes <= other.begin) break;
            offset = std::max(offset, other.end);
        }
        if (offset + live.bytes > capacity_) return false;
        for (std::size_t step = live.first; step <= live.last; ++step) {
            taken_[step].push_back({offset, offset + live.bytes, live.first});
        }
        for (const BufferId id : live.buffers) placement_.offsets[id] = offset;
        placement_.bytes = std::max(placement_.bytes, offset + live.bytes);
        return true;
    }

    PoolPlacement take() { return std::move(placement_); }

private:
    struct Range {
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
        std::size_t first_step = 0;
    };

    std::vector<std::vector<Range>> taken_;  ///< These are indexed by step.
    std::uint64_t capacity_;
    PoolPlacement placement_;
};

/// Gives the ranges with the most traffic whose sizes add up to at most `capacity` at every step.
std::vector<LiveRange> densest(std::vector<LiveRange> ranges, std::size_t steps, std::uint64_t capacity) {
    std::erase_if(ranges, [](const LiveRange& live) { return live.buffers.empty(); });
    std::stable_sort(ranges.begin(), ranges.end(),
                     [](const LiveRange& a, const LiveRange& b) { return a.traffic_density() > b.traffic_density(); });
    std::vector<std::uint64_t> used(steps);
    std::vector<LiveRange> chosen;
    for (LiveRange& live : ranges) {
        const std::span life = std::span(used).subspan(live.first, live.last - live.first + 1);
        if (*std::max_element(life.begin(), life.end()) + live.bytes > capacity) continue;
        for (std::uint64_t& bytes : life) bytes += live.bytes;
        chosen.push_back(std::move(live));
    }
    return chosen;
}

}  // namespace

PoolPlacement place_in_sram(const Target& target, const Plan& plan, std::uint64_t capacity) {
    Allocator allocator(plan, capacity);
    if (capacity == 0) return allocator.take();
    std::vector<LiveRange> ranges = live_ranges(target, plan);
    for (BufferId id = 0; id < ranges.size(); ++id) {
        if (plan.buffers[id].use != Buffer::Use::activation) ranges[id] = {};
    }
    merge_in_place(target, plan, ranges);
    std::vector<LiveRange> chosen = densest(std::move(ranges), plan.steps.size(), capacity);
    // Large buffers first, so that small ones fill the gaps and make none.
    std::stable_sort(chosen.begin(), chosen.end(), [](const LiveRange& a, const LiveRange& b) {
        return a.bytes != b.bytes ? a.bytes > b.bytes : a.first < b.first;
    });
    Allocator roomy(plan, capacity);
    const auto finds_room = [&](const LiveRange& each) { return roomy.place(each, true) || roomy.place(each, false); };
    if (std::all_of(chosen.begin(), chosen.end(), finds_room)) return roomy.take();
    for (const LiveRange& live : chosen) allocator.place(live, false);
    return allocator.take();
}

PoolPlacement place_in_dram(const Target& target, const Plan& plan, const PoolPlacement& sram) {
    std::vector<LiveRange> ranges = live_ranges(target, plan);
    std::erase_if(ranges,
                  [&](const LiveRange& live) { return live.buffers.empty() || sram.offsets[live.buffers.front()]; });
    std::stable_sort(ranges.begin(), ranges.end(),
                     [](const LiveRange& a, const LiveRange& b) { return a.first < b.first; });
    Allocator allocator(plan, UINT64_MAX);
    for (const LiveRange& live : ranges) allocator.place(live, true);
    return allocator.take();
}

}  // namespace dlavp::compiler::schedule
