#include "dlavp/platform/result/time_shares.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace dlavp::platform {
namespace {

/// In each of its cycles it computes, communicates or does both.
struct Activity {
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    double computing = 0;
    double communicating = 0;
    const LayerRecord* layer = nullptr;
};

Activity activity_of(const LayerRecord& layer, std::uint32_t beat_bytes) {
    const std::uint64_t active = active_cycles(layer);
    const std::uint64_t waiting = layer.pipeline == arch::Pipeline::bdma ? active : stalled(layer, memory_stalls);
    return {layer.end - active, layer.end, share_of(active - waiting, active),
            share_of(std::clamp(most_beats(layer, beat_bytes), waiting, active), active)};
}

/// Calls visit(length, running) for each stretch in which the same activities run.
template <typename Visit>
void for_each_stretch(std::vector<Activity> activities, std::uint64_t cycles, Visit visit) {
    std::ranges::stable_sort(activities, {}, &Activity::start);
    std::vector<Activity> running;
    auto next = activities.begin();
    for (std::uint64_t now = 0; now < cycles;) {
        for (; next != activities.end() && next->start <= now; ++next) running.push_back(*next);
        std::erase_if(running, [&](const Activity& activity) { return activity.end <= now; });
        std::uint64_t until = std::min(cycles, next == activities.end() ? UINT64_MAX : next->start);
        for (const Activity& activity : running) until = std::min(until, activity.end);
        visit(until - now, running);
        now = until;
    }
}

}  // namespace

std::uint64_t stalled(const LayerRecord& layer, std::span<const timing::Stall> causes) {
    std::uint64_t cycles = 0;
    for (const timing::Stall cause : causes) cycles += layer.stalls[static_cast<std::size_t>(cause)];
    return cycles;
}

std::uint64_t active_cycles(const LayerRecord& layer) { return layer.cycles() - stalled(layer, starting_stalls); }

std::uint64_t most_beats(const LayerRecord& layer, std::uint32_t beat_bytes) {
    return std::max({layer.dram.read, layer.dram.written, layer.sram.read, layer.sram.written}) / beat_bytes;
}

TimeShares share_out_time(const Inference& inference, std::uint32_t beat_bytes) {
    std::vector<Activity> activities;
    activities.reserve(inference.layers.size());
    for (const LayerRecord& layer : inference.layers) activities.push_back(activity_of(layer, beat_bytes));
    for (const Span& step : inference.host_operators) activities.push_back({step.start, step.end, 1, 0});
    for (const Span& copy : inference.copies) activities.push_back({copy.start, copy.end, 0, 1});
    for (const devices::DeviceActivity& device : inference.counted.devices) {
        for (const devices::DmaTransfer& transfer : device.transfers)
            activities.push_back({transfer.start, transfer.end, 0, 1});
    }
    std::erase_if(activities, [](const Activity& activity) { return activity.start == activity.end; });

    TimeShares shares;
    for_each_stretch(activities, inference.cycles(), [&](std::uint64_t length, const auto& running) {
        if (running.empty()) {
            shares.idle += length;
            return;
        }
        double none_computing = 1;
        double none_communicating = 1;
        for (const Activity& activity : running) {
            none_computing *= 1 - activity.computing;
            none_communicating *= 1 - activity.communicating;
        }
        const std::uint64_t computation = std::llround(none_communicating * static_cast<double>(length));
        const std::uint64_t communication =
            std::min<std::uint64_t>(std::llround(none_computing * static_cast<double>(length)), length - computation);
        shares.computation += computation;
        shares.communication += communication;
        shares.both += length - computation - communication;
    });
    return shares;
}

Stalls share_out_stalls(const Inference& inference) {
    std::vector<Activity> phases;
    for (const LayerRecord& layer : inference.layers) {
        const std::uint64_t begun = layer.end - active_cycles(layer);
        phases.push_back({.start = layer.start, .end = begun, .layer = &layer});
        phases.push_back({.start = begun, .end = layer.end, .computing = 1, .layer = &layer});
    }
    std::array<double, timing::stall_count> sums{};
    for_each_stretch(phases, inference.cycles(), [&](std::uint64_t length, const auto& running) {
        const auto active = std::ranges::count(running, 1, &Activity::computing);
        const double each = share_of(length, active > 0 ? active : running.size());
        for (const Activity& phase : running) {
            if (active > 0 && phase.computing == 0) continue;
            for (std::size_t cause = 0; cause < sums.size(); ++cause) {
                const bool starting = std::ranges::count(starting_stalls, static_cast<timing::Stall>(cause)) != 0;
                if (starting == (active == 0))
                    sums[cause] += each * share_of(phase.layer->stalls[cause], phase.end - phase.start);
            }
        }
    });
    // Rounding down keeps the sum within the whole, and the small addend keeps whole numbers whole.
    Stalls stalls{};
    std::ranges::transform(sums, stalls.begin(), [](double sum) { return static_cast<std::uint64_t>(sum + 0.01); });
    return stalls;
}

}  // namespace dlavp::platform
