#include "dlavp/models/dram/dram_timing.h"

#include <algorithm>
#include <bit>
#include <cassert>
#include <utility>

namespace dlavp::dram {
namespace {

/// Other streams wait for a whole stretch, so it holds a data bus for no longer than this.
constexpr std::uint32_t longest_transfers = 256;
/// With fewer, a stretch would save no steps.
constexpr std::uint32_t fewest_bursts = 4;

}  // namespace

DramTiming::DramTiming(const DramSpec& spec)
    : spec_(spec),
      map_(spec),
      clock_(spec),
      channels_(spec.channels, Channel(spec, statistics_)),
      burst_ticks_(spec.burst_clocks()),
      read_delay_(clock_.duration(spec.read_latency() + spec.burst_clocks())),
      controller_delay_(clock_.duration(spec.controller_latency)),
      shortest_stretch_(std::max(fewest_bursts, spec.channels * (spec.group_interleave != 0 ? spec.bank_groups : 1)) *
                        spec.burst_bytes()),
      longest_stretch_(longest_transfers / spec.burst_length * spec.channels * spec.burst_bytes()),
      writes_(spec.channels) {
    assert(broken_rule(spec).empty());
}

void DramTiming::add_stream(std::uint64_t key, bool write) {
    keys_.push_back(key);
    Stream& stream = streams_.emplace_back();
    if (!write) return stream.lanes.assign(spec_.channels, {QueuePlaces(spec_.queue_depth, burst_ticks_)});
    stream.writer = writes_[0].size();
    for (std::uint32_t channel = 0; channel < spec_.channels; ++channel)
        writes_[channel].emplace_back(spec_, channels_[channel]);
}

inline std::uint64_t DramTiming::first_new(const Stream& stream, std::uint64_t address) const {
    return map_.burst_of(address) + (map_.burst_of(address) == stream.burst ? 1 : 0);
}

inline DramTiming::Stream& DramTiming::stream_of(const bus::Chunk& chunk) {
    const std::uint64_t key = std::uint64_t{chunk.shape.id} * 2 + (chunk.write ? 1 : 0);
    std::size_t& number = recent_streams_[(key ^ key >> 12) % recent_streams_.size()];
    if (number >= keys_.size() || keys_[number] != key) {
        number = static_cast<std::size_t>(std::ranges::find(keys_, key) - keys_.begin());
        if (number == keys_.size()) add_stream(key, chunk.write);
    }
    Stream& stream = streams_[number];
    if (chunk.address != stream.next_address) stream.burst = UINT64_MAX;
    return stream;
}

inline void DramTiming::issue_writes(std::uint32_t channel, Tick horizon) {
    for (WriteQueue& queue : writes_[channel]) queue.issue_before(horizon);
}

inline Tick DramTiming::read_run(Stream& stream, const Run& run, bus::Time request) {
    Lane& lane = stream.lanes[run.place.channel];
    stream.admitted = std::max({stream.admitted, clock_.tick(request), lane.places.room_for(1)});
    return read_run(lane, run, stream.admitted, 0).last;
}

inline Channel::Commands DramTiming::read_run(Lane& lane, const Run& run, Tick admitted, Tick packed) {
    lane.floor = std::max(lane.floor, admitted);
    issue_writes(run.place.channel, admitted);
    const Channel::Commands commands = channels_[run.place.channel].read(run, admitted, packed, lane.floor);
    lane.places.occupy(run.bursts, commands.left, admitted);
    return commands;
}

inline bus::Time DramTiming::write_run(Stream& stream, const Run& run, bus::Time request) {
    const Tick arrival = clock_.tick(request);
    statistics_.write_bursts += run.bursts;
    const Tick queued = writes_[run.place.channel][stream.writer].push(run, arrival, arrival);
    return queued > arrival ? clock_.time(queued) : request;
}

inline Ends DramTiming::write_bursts(Stream& stream, std::uint64_t first, std::uint64_t end, Ends requests) {
    statistics_.write_bursts += end - first;
    const Ends offered{std::max(requests.first, stream.burst_done), std::max(requests.last, stream.burst_done)};
    const Tick begin = clock_.tick(offered.first);
    const Tick length = clock_.tick(offered.last) - begin;
    Tick queued = begin + length;
    std::uint32_t channel = 0;
    Tick before = 0;
    map_.for_each_run(first, end, [&](const Run& run, std::uint32_t in_channel) {
        // A channel's runs share the time out among them.
        if (std::exchange(channel, run.place.channel) != run.place.channel) before = 0;
        const Tick spacing = length / in_channel;
        const Tick from = begin + (before + 1) * spacing;
        before += run.bursts;
        WriteQueue& queue = writes_[channel][stream.writer];
        queued =
            std::max(queued, queue.push(run, from, before == in_channel ? begin + length : begin + before * spacing));
    });
    return {offered.first, queued > begin + length ? clock_.time(queued) : offered.last};
}

inline Ends DramTiming::read_bursts(Stream& stream, std::uint64_t first, std::uint64_t end, Ends requests) {
    const Tick first_request = clock_.tick(requests.first);
    const Tick last_request = clock_.tick(requests.last);
    Channel::Commands commands{INT64_MAX, last_request};
    map_.for_each_run(first, end, [&](const Run& run, std::uint32_t in_channel) {
        Lane& lane = stream.lanes[run.place.channel];
        const Tick admitted = std::max(first_request, lane.places.room_for(1));
        const Channel::Commands own = read_run(lane, run, admitted, last_request - (in_channel - 1) * burst_ticks_);
        commands = {std::min(commands.first, own.first), std::max(commands.last, own.last)};
    });
    const bus::Time first_data = clock_.time(commands.first) + read_delay_;
    return {first_data, clock_.time(commands.last) + read_delay_};
}

template <typename OnRead>
bus::Time DramTiming::move_beat(Stream& stream, bool write, std::uint64_t address, std::uint64_t end, bus::Time request,
                                OnRead on_read) {
    bus::Time done = request;
    std::uint64_t burst = first_new(stream, address);
    stream.burst = map_.burst_of(end - 1);
    while (burst <= stream.burst) {
        const Run run = map_.run(burst, stream.burst + 1);
        burst += run.bursts;
        if (write) {
            stream.burst_done = write_run(stream, run, std::max(request, stream.burst_done));
        } else {
            const Tick command = read_run(stream, run, request);
            stream.burst_done = clock_.time(command) + read_delay_;
            on_read(run.place, command);
        }
        done = std::max(done, stream.burst_done);
    }
    return done + controller_delay_;
}

inline DramTiming::Served DramTiming::serve_whole(Stream& stream, const bus::Chunk& chunk) {
    const bus::Time request = stream.last_request = std::max(chunk.start, stream.last_request);
    const bus::Time done = move_beat(stream, chunk.write, chunk.address, chunk.address + chunk.bytes, request,
                                     [](const Place& /*place*/, Tick /*command*/) {});
    stream.last_answer = std::max(stream.last_answer + chunk.shape.beat_time, done);
    return {stream.last_answer, stream.last_answer - request};
}

DramTiming::Served DramTiming::serve_by_beat(Stream& stream, const bus::Chunk& chunk) {
    const bus::ChunkShape shape = chunk.shape;
    const std::uint32_t beat_bytes = chunk.beat_bytes();
    const std::uint64_t end = chunk.address + chunk.bytes;
    // Most chunks are no longer than their window, and need no memory of their answers.
    const bool windowed = shape.window != 0 && std::uint64_t{shape.window} * beat_bytes < chunk.bytes;
    if (windowed) answers_.assign(shape.window, 0);

    Served served;
    bus::Time request = std::max(chunk.start, stream.last_request) - shape.pace;
    bus::Time answer = stream.last_answer;
    std::uint64_t merged_until = 0;  // The last beat's burst ends here.
    std::uint32_t slot = 0;
    const bus::Time paced = shape.window * shape.pace;
    for (std::uint64_t address = chunk.address; address < end; address += beat_bytes) {
        request += shape.pace;
        if (windowed) request = std::max(request, answers_[slot]);
        answer = std::max(answer + shape.beat_time, request + controller_delay_);
        if (address + beat_bytes > merged_until) {
            const auto expose = [&](const Place& place, Tick command) {
                const bus::Time trip = stream.burst_done + controller_delay_ + shape.turnaround - request;
                if (windowed) stream.exposed.add(place, command, clock_.cycles(paced - std::min(paced, trip)));
            };
            answer = std::max(
                answer, move_beat(stream, chunk.write, address, std::min(address + beat_bytes, end), request, expose));
            merged_until = map_.address_of(stream.burst + 1);
            if (address == chunk.address) served.first_answer = answer;
        }
        served.summed_latency += answer - request;
        if (!windowed) continue;
        answers_[slot] = answer + shape.turnaround;
        if (++slot != shape.window) continue;
        slot = 0;
        stream.exposed.end_round();
    }
    stream.last_request = request;
    stream.last_answer = answer;
    return served;
}

inline std::uint32_t DramTiming::stretch_beats(const bus::Chunk& chunk) const {
    if (chunk.bytes < shortest_stretch_) return 0;
    const std::uint32_t beat_bytes = chunk.beat_bytes();
    std::uint64_t bytes = longest_stretch_;
    if (chunk.shape.window != 0) bytes = std::min(bytes, std::uint64_t{chunk.shape.window} * beat_bytes * 2 / 3);
    const bool aligned = ((chunk.address | chunk.bytes | beat_bytes) & (beat_bytes - 1)) == 0;
    const bool worthwhile = bytes >= shortest_stretch_;
    if (!aligned || !worthwhile || beat_bytes > std::min(bytes, map_.row_set_bytes())) return 0;
    return static_cast<std::uint32_t>(bytes >> std::countr_zero(beat_bytes));
}

DramTiming::Served DramTiming::serve_by_stretch(Stream& stream, const bus::Chunk& chunk, std::uint32_t longest) {
    const bus::ChunkShape shape = chunk.shape;
    const int beat_bits = std::countr_zero(chunk.beat_bytes());
    const std::uint32_t beats = chunk.bytes >> beat_bits;
    const std::uint64_t row_set = map_.row_set_bytes();
    // After a pause, nothing of the stream is in flight.
    if (stream.last_answer + shape.turnaround <= chunk.start) stream.answers.clear();
    const std::uint64_t earlier = stream.answers.beats();
    const auto window_allows = [&](std::uint32_t beat) -> bus::Time {
        if (shape.window == 0 || earlier + beat < shape.window) return 0;
        return stream.answers.answer(earlier + beat - shape.window) + shape.turnaround;
    };

    Served served;
    stream.last_request = std::max(chunk.start, stream.last_request) - shape.pace;
    for (std::uint32_t begin = 0, count = 0; begin < beats; begin += count) {
        const std::uint64_t address = chunk.address + (std::uint64_t{begin} << beat_bits);
        const auto in_row_set = static_cast<std::uint32_t>((row_set - (address & (row_set - 1))) >> beat_bits);
        count = std::min({longest, beats - begin, in_row_set});
        Ends requests{std::max(stream.last_request + shape.pace, window_allows(begin))};
        // Answers are taken to be evenly spaced within a stretch, so a refresh has to fall between two.
        const bus::Time until_refresh = clock_.next_refresh(requests.first) - requests.first;
        if ((count - 1) * shape.pace > until_refresh)
            count = static_cast<std::uint32_t>(until_refresh / shape.pace) + 1;
        requests.last = std::max(requests.first + (count - 1) * shape.pace, window_allows(begin + count - 1));

        Ends answers{std::max(stream.last_answer + shape.beat_time, requests.first + controller_delay_),
                     requests.last + controller_delay_};
        const std::uint64_t first = first_new(stream, address);
        stream.burst = map_.burst_of(address + (std::uint64_t{count} << beat_bits) - 1);
        if (first <= stream.burst) {
            // The last burst goes out with its first beat.
            const std::uint64_t lead =
                count - 1 - ((std::max(stream.burst * spec_.burst_bytes(), address) - address) >> beat_bits);
            const Ends asked{requests.first, requests.last - lead * shape.pace};
            const Ends done = chunk.write ? write_bursts(stream, first, stream.burst + 1, asked)
                                          : read_bursts(stream, first, stream.burst + 1, asked);
            stream.burst_done = done.last;
            answers.first = std::max(answers.first, done.first + controller_delay_);
            answers.last = std::max(answers.last, done.last + controller_delay_ + lead * shape.beat_time);
        }
        answers.last = std::max(answers.last, answers.first + (count - 1) * shape.beat_time);
        if (count == 1) answers.first = answers.last;
        if (begin == 0) served.first_answer = answers.first;
        served.summed_latency += count * (answers.first - requests.first + answers.last - requests.last) / 2;
        if (shape.window != 0) stream.answers.append(count, answers);
        stream.last_request = requests.last;
        stream.last_answer = answers.last;
    }
    return served;
}

inline bus::Time DramTiming::work_of(const Stream& stream, const bus::Chunk& chunk) const {
    const std::uint64_t bursts = map_.burst_of(chunk.address + chunk.bytes - 1) + 1 - first_new(stream, chunk.address);
    return clock_.duration(static_cast<Tick>(bursts) * burst_ticks_) >> std::countr_zero(spec_.channels);
}

bus::ChunkTimes DramTiming::reserve(const bus::Chunk& chunk, bus::Time now) {
    Stream& stream = stream_of(chunk);
    return (chunk.shape.overdue | chunk.shape.lead) == 0 ? serve(stream, chunk, now)
                                                         : serve_earlier(stream, chunk, now);
}

bus::ChunkTimes DramTiming::serve_earlier(Stream& stream, bus::Chunk chunk, bus::Time now) {
    const bus::Time overdue = std::min(chunk.shape.overdue, chunk.start);
    const bus::Time earlier = std::min(overdue + chunk.shape.lead, chunk.start);
    // However early it was asked for, no beat is answered sooner than a row hit on its schedule would be.
    const bus::Time soonest = chunk.start - overdue + (chunk.write ? 0 : read_delay_) + controller_delay_;
    const bool leads = earlier != overdue;
    chunk.start -= earlier;
    if (leads) {
        // The requests before this one went faster than their pace too, or the lead could not have grown.
        stream.last_request = std::min(stream.last_request, chunk.start);
        stream.last_answer = std::max(stream.last_answer + chunk.shape.beat_time, soonest) - chunk.shape.beat_time;
    }
    const bus::Time work = work_of(stream, chunk);
    const bus::ChunkTimes times = serve(stream, chunk, now);
    if (leads) stream.last_answer = std::max(times.last_beat, soonest + (chunk.beats() - 1) * chunk.shape.pace);
    // A lead only moves all of a stream's work, so the arbiter must still count it.
    const bus::Time occupancy = std::max(times.occupancy - std::min(times.occupancy, chunk.shape.lead), work);
    return {times.first_beat + overdue, stream.last_answer + overdue, occupancy - std::min(occupancy, overdue)};
}

bus::ChunkTimes DramTiming::serve(Stream& stream, const bus::Chunk& chunk, bus::Time now) {
    const Tick tick = clock_.tick(now);
    for (std::uint32_t channel = 0; channel < spec_.channels; ++channel) {
        channels_[channel].advance(tick);
        if (chunk.write || !stream.exposed.empty() || now >= next_forgetting_) issue_writes(channel, tick);
    }
    forget_before(now);
    if (!stream.exposed.empty()) {
        // What later writes would have cost the stream's earlier chunks delays this one, unless a pause has made up for
        // it.
        const bus::Time loss = clock_.duration(stream.exposed.take_loss(tick, channels_));
        const bus::Time follows = std::min(chunk.start, stream.last_answer + chunk.shape.turnaround);
        if (loss != 0) stream.last_request = std::max(stream.last_request, follows) + loss;
    }
    const bus::Time occupancy = backlog_at(chunk) + work_of(stream, chunk);
    const std::uint32_t stretch = stretch_beats(chunk);
    const Served served = stretch != 0                        ? serve_by_stretch(stream, chunk, stretch)
                          : chunk.beat_bytes() == chunk.bytes ? serve_whole(stream, chunk)
                                                              : serve_by_beat(stream, chunk);
    stream.next_address = chunk.address + chunk.bytes;
    count(chunk, served.summed_latency);
    stay_awake(chunk.start, stream.last_answer);
    return {served.first_answer, stream.last_answer, occupancy};
}

inline bus::Time DramTiming::backlog_at(const bus::Chunk& chunk) {
    // The controller takes requests while its queue has room, and needs them that early to open their rows in time.
    const Tick lead = spec_.read_latency() + spec_.queue_depth * burst_ticks_;
    const Channel& channel = channels_[map_.channel_of(map_.burst_of(chunk.address))];
    const bus::Time free = clock_.time(channel.first_free(clock_.tick(chunk.start) + lead) - lead);
    return free - std::min(free, chunk.start + clock_.duration(1));
}

void DramTiming::forget_before(bus::Time now) {
    constexpr bus::Time interval = 16000 * bus::nanosecond;
    if (now < next_forgetting_) return;
    next_forgetting_ = now + interval;
    // The recent past stays, for chunks that are overdue.
    const Tick tick = clock_.tick(now - std::min(now, interval));
    for (Stream& stream : streams_) stream.exposed.settle_before(tick, channels_);
    for (Channel& channel : channels_) channel.forget_before(tick);
}

}  // namespace dlavp::dram
