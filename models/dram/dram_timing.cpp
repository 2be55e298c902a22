#include "dlavp/models/dram/dram_timing.h"

#include <algorithm>
#include <cassert>

namespace dlavp::dram {

DramTiming::DramTiming(const DramSpec& spec)
    : spec_(spec),
      map_(spec),
      clock_(spec),
      channels_(spec.channels, Channel(spec, statistics_)),
      read_delay_(clock_.duration(spec.t_cl + spec.burst_length / 2)),
      commands_(std::min(spec.write_batch, spec.queue_depth)) {
    assert(broken_rule(spec).empty());
}

inline void DramTiming::Lane::occupy_until(Tick tick) {
    const auto size = static_cast<std::uint32_t>(leaving.size());
    std::uint32_t place = oldest;
    oldest = oldest + 1 == size ? 0 : oldest + 1;
    while (place != oldest) {
        const std::uint32_t before = place == 0 ? size - 1 : place - 1;
        if (leaving[before] <= tick) break;
        leaving[place] = leaving[before];
        place = before;
    }
    leaving[place] = tick;
}

DramTiming::Stream& DramTiming::stream_of(const bus::Chunk& chunk) {
    Stream& stream = streams_[std::uint64_t{chunk.shape.id} * 2 + (chunk.write ? 1 : 0)];
    // A chunk that starts while the one before is still asking runs beside it, not behind it.
    if (stream.lanes.empty() || chunk.start < stream.last_request) {
        stream.lanes.resize(spec_.channels);
        for (Lane& lane : stream.lanes) lane.leaving.assign(spec_.queue_depth, 0);
        stream.admitted = 0;
        stream.last_answer = 0;
        stream.next_address = UINT64_MAX;
    }
    if (chunk.address != stream.next_address) stream.burst = UINT64_MAX;
    for (Lane& lane : stream.lanes) lane.floor = 0;
    return stream;
}

inline bus::Time DramTiming::read_burst(Stream& stream, std::uint64_t burst, bus::Time request) {
    const Place place = map_.place(burst);
    Lane& lane = stream.lanes[place.channel];
    stream.admitted = std::max({stream.admitted, clock_.tick(request), lane.next_free()});
    lane.floor = std::max(lane.floor, stream.admitted);
    const Tick command = channels_[place.channel].read(place, stream.admitted, lane.floor);
    lane.occupy_until(command);
    return clock_.time(command) + read_delay_;
}

bus::Time DramTiming::write_burst(Stream& stream, std::uint64_t burst, bus::Time request) {
    const Place place = map_.place(burst);
    Lane& lane = stream.lanes[place.channel];
    const Tick free = lane.leaving[(lane.oldest + lane.batch.size()) % lane.leaving.size()];
    const bus::Time queued = std::max({request, stream.burst_done, clock_.time(free)});
    lane.batch.push_back(place);
    // While no read waits for it, a data bus that is still writing takes each burst as it comes.
    const Tick arrival = clock_.tick(queued);
    if (lane.batch.size() == commands_.size() || (!reads_under_way_ && lane.last_free() > arrival)) {
        const auto commands = std::span(commands_).first(lane.batch.size());
        channels_[place.channel].write(lane.batch, arrival, reads_under_way_, commands);
        for (const Tick command : commands) lane.occupy_until(command);
        lane.batch.clear();
    }
    return queued;
}

bus::ChunkTimes DramTiming::reserve(const bus::Chunk& chunk, bus::Time now) {
    using bus::Time;
    forget_before(now);
    Stream& stream = stream_of(chunk);
    if (chunk.write) {
        // A reader's next chunk may not have come yet, so a pause of a few row cycles does not count as its end.
        const Tick recently = clock_.tick(chunk.start) - 4 * Tick{spec_.t_ras + spec_.t_rp};
        reads_under_way_ = std::any_of(channels_.begin(), channels_.end(),
                                       [&](const Channel& channel) { return channel.latest_read() >= recently; });
        if (chunk.start < stream.last_request) stream.burst_done = 0;
    }

    const bus::ChunkShape shape = chunk.shape;
    const std::uint32_t beat_bytes = chunk.beat_bytes();
    const std::uint32_t window = shape.window != 0 ? std::min(shape.window, chunk.beats()) : chunk.beats();
    const Time controller = clock_.duration(spec_.controller_latency);
    const std::uint64_t end = chunk.address + chunk.bytes;
    answers_.assign(window, 0);

    bus::ChunkTimes times;
    Time request = chunk.start - shape.pace;
    Time answer = stream.last_answer;
    Time latency = 0;
    std::uint64_t bursts = 0;
    std::uint32_t slot = 0;
    for (std::uint64_t address = chunk.address; address < end; address += beat_bytes) {
        request = std::max(request + shape.pace, answers_[slot]);
        const std::uint64_t last = map_.burst_of(std::min(address + beat_bytes, end) - 1);
        for (std::uint64_t burst = map_.burst_of(address); burst <= last; ++burst) {
            if (burst == stream.burst) continue;
            stream.burst = burst;
            stream.burst_done = chunk.write ? write_burst(stream, burst, request) : read_burst(stream, burst, request);
            answer = std::max(answer, stream.burst_done + controller - shape.beat_time);
            ++bursts;
        }
        answer = std::max(answer + shape.beat_time, request + controller);
        if (address == chunk.address) times.first_beat = answer;
        latency += answer - request;
        answers_[slot] = answer + shape.turnaround;
        slot = slot + 1 == window ? 0 : slot + 1;
    }
    stream.next_address = end;
    stream.last_request = request;
    times.last_beat = stream.last_answer = answer;

    // A wait beyond one row cycle is queueing, which an arbiter should know of.
    const Time unloaded = chunk.start + controller + read_delay_ + clock_.duration(spec_.t_ras + spec_.t_rp);
    times.occupancy = clock_.duration(static_cast<Tick>(bursts * spec_.burst_length / 2)) / spec_.channels +
                      (times.first_beat - std::min(times.first_beat, unloaded));
    count(chunk, latency);
    return times;
}

void DramTiming::forget_before(bus::Time now) {
    constexpr bus::Time interval = 2000 * bus::nanosecond;
    if (now < next_forgetting_) return;
    next_forgetting_ = now + interval;
    // The gap before a burst may begin a little before its request.
    const Tick tick = clock_.tick(now) - spec_.t_rtw - spec_.t_rtrs;
    for (Channel& channel : channels_) channel.forget_before(tick);
}

}  // namespace dlavp::dram
