#include "dlavp/platform/analysis/time_shares.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

namespace dlavp::platform {
namespace {

using timing::Stall;

/// In each of its cycles it computes, communicates or does both.
struct Activity {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    double computing = 0;
    double communicating = 0;
};

std::uint64_t stalled(const LayerSpan& layer, std::span<const Stall> causes) {
    std::uint64_t cycles = 0;
    for (const Stall cause : causes) cycles += layer.stalls[static_cast<std::size_t>(cause)];
    return cycles;
}

Activity activity_of(const LayerSpan& layer, std::uint32_t beat_bytes) {
    const std::uint64_t active = active_cycles(layer);
    const std::uint64_t waiting = layer.pipeline == arch::Pipeline::bdma ? active : stalled(layer, memory_stalls);
    // Each port has a channel for reads and one for writes, which work side by side.
    const std::uint64_t beats =
        std::max({layer.dram_read_bytes, layer.dram_write_bytes, layer.sram_read_bytes, layer.sram_write_bytes}) /
        beat_bytes;
    const auto share = [&](std::uint64_t cycles) { return static_cast<double>(cycles) / static_cast<double>(active); };
    return {layer.end - active, layer.end, share(active - waiting), share(std::clamp(beats, waiting, active))};
}

std::vector<Activity> activities_of(const Inference& inference, std::uint32_t beat_bytes) {
    std::vector<Activity> activities;
    for (const LayerSpan& layer : inference.layers) {
        if (active_cycles(layer) > 0) activities.push_back(activity_of(layer, beat_bytes));
    }
    for (const Span& step : inference.host_operators) activities.push_back({step.start, step.end, 1, 0});
    for (const CopySpan& copy : inference.copies) activities.push_back({copy.start, copy.end, 0, 1});
    std::ranges::stable_sort(activities, {}, &Activity::start);
    return activities;
}

}  // namespace

std::uint64_t active_cycles(const LayerSpan& layer) {
    return layer.end - layer.start - stalled(layer, std::array{Stall::host, Stall::earlier_layer});
}

TimeShares share_out_time(const Inference& inference, std::uint32_t beat_bytes) {
    const std::vector<Activity> activities = activities_of(inference, beat_bytes);
    TimeShares shares;
    std::vector<Activity> running;
    auto next = activities.begin();
    for (std::uint64_t now = 0; now < inference.total_cycles;) {
        for (; next != activities.end() && next->start <= now; ++next) running.push_back(*next);
        std::erase_if(running, [&](const Activity& activity) { return activity.end <= now; });
        std::uint64_t until = std::min(inference.total_cycles, next == activities.end() ? UINT64_MAX : next->start);
        double none_computing = 1;
        double none_communicating = 1;
        for (const Activity& activity : running) {
            until = std::min(until, activity.end);
            none_computing *= 1 - activity.computing;
            none_communicating *= 1 - activity.communicating;
        }
        const std::uint64_t length = until - std::exchange(now, until);
        if (running.empty()) {
            shares.idle += length;
            continue;
        }
        const std::uint64_t computation = std::llround(none_communicating * static_cast<double>(length));
        const std::uint64_t communication =
            std::min<std::uint64_t>(std::llround(none_computing * static_cast<double>(length)), length - computation);
        shares.computation += computation;
        shares.communication += communication;
        shares.both += length - computation - communication;
    }
    return shares;
}

}  // namespace dlavp::platform
