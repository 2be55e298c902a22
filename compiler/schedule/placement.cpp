#include "dlavp/compiler/schedule/placement.h"

#include <algorithm>

namespace dlavp::compiler::schedule {
namespace {

/// Memory that is held from one step to another, by one buffer or by several in turn.
struct Tenancy {
    std::vector<BufferId> buffers{};
    std::uint64_t bytes = 0;
    std::size_t first = 0;
    std::size_t last = 0;
    std::uint64_t traffic = 0;

    double worth() const { return static_cast<double>(traffic) / static_cast<double>(bytes * (last - first + 1)); }
};

/// One for each buffer; that of a buffer which no step touches holds none.
std::vector<Tenancy> tenancies_of(const Target& target, const Plan& plan) {
    std::vector<Tenancy> tenancies(plan.buffers.size());
    // The steps of a team run at the same time, so each holds its buffers from the team's first to its last.
    for (std::size_t index = 0, first = 0, last = 0; index < plan.steps.size(); ++index) {
        if (index > last) first = last = index;
        const std::uint32_t team = plan.steps[index].team;
        while (team != 0 && last + 1 < plan.steps.size() && plan.steps[last + 1].team == team) ++last;
        for_each_access(target, plan.steps[index], [&](BufferId id, std::uint64_t bytes, bool /*written*/) {
            if (!plan.buffers[id].is_temporary()) return;
            Tenancy& tenancy = tenancies[id];
            if (tenancy.buffers.empty())
                tenancy = {{id}, arch::align_up(plan.buffers[id].bytes, buffer_alignment), first};
            tenancy.last = last;
            tenancy.traffic += bytes;
        });
    }
    return tenancies;
}

/// The buffer of a cube that SDP reads element by element as it writes the output, and that the step uses no other way.
std::optional<BufferId> overwritable_buffer(const Target& target, const Step& step, const arch::Cube& cube) {
    const arch::Cube& output = step.output;
    if (offset_of(cube.at) != offset_of(output.at) || cube.size != output.size ||
        cube.line_stride != output.line_stride || cube.surface_stride != output.surface_stride) {
        return {};
    }
    int uses = 0;
    for_each_access(target, step, [&](BufferId id, std::uint64_t, bool) { uses += id == buffer_of(cube.at) ? 1 : 0; });
    return uses == 1 ? std::optional(buffer_of(cube.at)) : std::nullopt;
}

void merge_in_place(const Target& target, const Plan& plan, std::vector<Tenancy>& tenancies) {
    for (std::size_t index = 0; index < plan.steps.size(); ++index) {
        const Step& step = plan.steps[index];
        if (!step.sdp || step.pool) continue;
        Tenancy& output = tenancies[buffer_of(step.output.at)];
        for (const arch::Cube* cube : {&step.input, &step.operands[0], &step.operands[1], &step.operands[2]}) {
            if (output.buffers.empty() || output.first != index || (cube == &step.input && step.conv())) continue;
            const std::optional<BufferId> id = overwritable_buffer(target, step, *cube);
            if (!id || tenancies[*id].buffers.empty()) continue;
            Tenancy& operand = tenancies[*id];
            if (operand.last != index || operand.bytes != output.bytes) continue;
            operand.buffers.push_back(output.buffers.front());
            output = {std::move(operand.buffers), output.bytes, operand.first, output.last,
                      operand.traffic + output.traffic};
            operand = {};
        }
    }
}

/// Gives each tenancy the lowest offset that is free throughout its life.
class Allocator {
public:
    Allocator(const Plan& plan, std::uint64_t capacity) : taken_(plan.steps.size() + 1), capacity_(capacity) {
        placement_.offsets.resize(plan.buffers.size());
    }

    /// With `rested`, the memory must also be free in the steps just before and after, which may then overlap with the
    /// tenancy's own. False if there is no room.
    bool place(const Tenancy& tenancy, bool rested) {
        const std::size_t first = rested && tenancy.first > 0 ? tenancy.first - 1 : tenancy.first;
        const std::size_t last = rested ? tenancy.last + 1 : tenancy.last;
        std::vector<Range> others;
        for (std::size_t step = first; step <= last; ++step) {
            for (const Range& range : taken_[step]) {
                if (step == std::max(range.first_step, first)) others.push_back(range);
            }
        }
        std::sort(others.begin(), others.end(), [](const Range& a, const Range& b) { return a.begin < b.begin; });
        std::uint64_t offset = 0;
        for (const Range& other : others) {
            if (offset + tenancy.bytes <= other.begin) break;
            offset = std::max(offset, other.end);
        }
        if (offset + tenancy.bytes > capacity_) return false;
        for (std::size_t step = tenancy.first; step <= tenancy.last; ++step) {
            taken_[step].push_back({offset, offset + tenancy.bytes, tenancy.first});
        }
        for (const BufferId id : tenancy.buffers) placement_.offsets[id] = offset;
        placement_.bytes = std::max(placement_.bytes, offset + tenancy.bytes);
        return true;
    }

    PoolPlacement take() { return std::move(placement_); }

private:
    struct Range {
        std::uint64_t begin = 0;
        std::uint64_t end = 0;
        std::size_t first_step = 0;
    };

    std::vector<std::vector<Range>> taken_;  ///< by step
    std::uint64_t capacity_;
    PoolPlacement placement_;
};

/// The worthiest tenancies whose sizes add up to at most `capacity` at every step.
std::vector<Tenancy> worthiest(std::vector<Tenancy> tenancies, std::size_t steps, std::uint64_t capacity) {
    std::erase_if(tenancies, [](const Tenancy& tenancy) { return tenancy.buffers.empty(); });
    std::stable_sort(tenancies.begin(), tenancies.end(),
                     [](const Tenancy& a, const Tenancy& b) { return a.worth() > b.worth(); });
    std::vector<std::uint64_t> used(steps);
    std::vector<Tenancy> chosen;
    for (Tenancy& tenancy : tenancies) {
        const std::span life = std::span(used).subspan(tenancy.first, tenancy.last - tenancy.first + 1);
        if (*std::max_element(life.begin(), life.end()) + tenancy.bytes > capacity) continue;
        for (std::uint64_t& bytes : life) bytes += tenancy.bytes;
        chosen.push_back(std::move(tenancy));
    }
    return chosen;
}

}  // namespace

PoolPlacement place_in_sram(const Target& target, const Plan& plan, std::uint64_t capacity) {
    Allocator allocator(plan, capacity);
    if (capacity == 0) return allocator.take();
    std::vector<Tenancy> tenancies = tenancies_of(target, plan);
    for (BufferId id = 0; id < tenancies.size(); ++id) {
        if (plan.buffers[id].use != Buffer::Use::activation) tenancies[id] = {};
    }
    merge_in_place(target, plan, tenancies);
    std::vector<Tenancy> chosen = worthiest(std::move(tenancies), plan.steps.size(), capacity);
    // Large buffers first, so that small ones fill the gaps and make none.
    std::stable_sort(chosen.begin(), chosen.end(), [](const Tenancy& a, const Tenancy& b) {
        return a.bytes != b.bytes ? a.bytes > b.bytes : a.first < b.first;
    });
    Allocator roomy(plan, capacity);
    const auto finds_room = [&](const Tenancy& each) { return roomy.place(each, true) || roomy.place(each, false); };
    if (std::all_of(chosen.begin(), chosen.end(), finds_room)) return roomy.take();
    for (const Tenancy& tenancy : chosen) allocator.place(tenancy, false);
    return allocator.take();
}

PoolPlacement place_in_dram(const Target& target, const Plan& plan, const PoolPlacement& sram) {
    std::vector<Tenancy> tenancies = tenancies_of(target, plan);
    std::erase_if(tenancies, [&](const Tenancy& tenancy) {
        return tenancy.buffers.empty() || sram.offsets[tenancy.buffers.front()];
    });
    std::stable_sort(tenancies.begin(), tenancies.end(),
                     [](const Tenancy& a, const Tenancy& b) { return a.first < b.first; });
    Allocator allocator(plan, UINT64_MAX);
    for (const Tenancy& tenancy : tenancies) allocator.place(tenancy, true);
    return allocator.take();
}

}  // namespace dlavp::compiler::schedule
