#include "dlavp/models/dram/fixed_latency.h"

#include <algorithm>

namespace dlavp::dram {

bus::ChunkTimes FixedLatency::reserve(const bus::Chunk& chunk, bus::Time now) {
    using bus::Time;
    const auto transfer_time = [&](std::uint64_t bytes) {
        return spec_.clock.time(bus::divide_up(bytes, spec_.beat_bytes));
    };
    const std::uint32_t bursts = chunk.bursts();
    const Time beat = spec_.clock.period;
    const Time latency = spec_.clock.time(spec_.latency);
    const Time burst = transfer_time(chunk.burst_bytes());
    const Time last_burst = transfer_time(chunk.bytes - (bursts - 1) * chunk.burst_bytes());
    const Time work = (bursts - 1) * burst + last_burst;

    // Alone, the bursts leave a window at a time, and each window waits for the round trip of the one before.
    const Time pace = std::max(chunk.shape.pace, burst);
    const Time round_trip = latency + burst - beat + chunk.shape.turnaround;
    const std::uint32_t window = chunk.shape.window;
    const bool window_binds = window != 0 && window * pace < round_trip;
    const auto request = [&](std::uint32_t index) {
        return window_binds ? index / window * round_trip + index % window * pace : index * pace;
    };
    const Time alone = request(bursts - 1) + last_burst;

    bus::Calendar& port = chunk.write && !spec_.single_port ? writes_ : reads_;
    port.forget_before(now);
    const auto booking =
        port.book({.start = chunk.start, .work = work, .spread = alone, .shortest = window_binds ? alone : 0});
    const Time first_wait = booking.begin - chunk.start;
    const Time last_wait = std::max(booking.end, chunk.start + alone) - (chunk.start + alone);

    // A reader goes on asking while its beats queue, until its window is full. A writer is held up at once.
    Time hidden_wait = 0;
    if (!chunk.write) hidden_wait = window == 0 || window > bursts ? last_wait : 0;
    if (!chunk.write && window != 0 && window <= bursts && !window_binds) hidden_wait = window * pace - round_trip;
    const Time held = last_wait - std::min(last_wait, hidden_wait);

    count(chunk, bursts * (latency + (first_wait + std::min(last_wait, first_wait + hidden_wait)) / 2));
    return {.first_beat = booking.begin + latency + (chunk.write ? burst - beat : 0),
            .last_beat = chunk.start + alone + last_wait - beat + latency,
            .last_request = chunk.start + request(bursts - 1) + held,
            .next_request = chunk.start + request(bursts) + held,
            .occupancy = work};
}

}  // namespace dlavp::dram
