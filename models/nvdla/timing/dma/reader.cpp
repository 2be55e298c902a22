#include "dlavp/models/nvdla/timing/dma/reader.h"

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {

Reader::Reader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window)
    : DmaClient(setup, id, regions), pace_(std::max<Time>(1, pace)), full_window_(window) {}

double Reader::demand(Time now) const {
    if (mid_chunk(now)) return rate_;
    return due() < now + 1 ? full_demand() : 0;
}

Time Reader::stops_at(Time now, double rate) const {
    if (!mid_chunk(now) && backlog() == 0) return now + longest_chunk_;
    return std::max(now, busy_until_) + static_cast<Time>(backlog()) / rate;
}

void Reader::slow_down(double rate, Time now, Time until) {
    const double lost = rate_ - rate;
    const Time end = std::min(until, busy_until_);
    const Time charged = std::clamp<Time>(lost_until_ - now, 0, end - now);
    const Time delay = (lost * (end - now) - std::min(lost, lost_rate_) * charged) / rate_;
    lost_rate_ = lost;
    lost_until_ = std::max(lost_until_, end);
    paced_until_ += delay;
    busy_until_ += delay;
    forget_due();
}

Reader::Transfer Reader::reserve(Time start, Count most, Count window, const Grant& grant) {
    const Time pace = grant.rate < full_demand() ? 1 / grant.rate : pace_;
    Count count = std::min(most, beats_within(std::min(longest_chunk_, grant.until - start), pace));
    // Whole windows let the next chunk carry on where the sliding window stands.
    count -= count > window ? count % window : count > burst_beats() && count < most ? count % burst_beats() : 0;
    rate_ = 1 / pace;
    lost_until_ = 0;
    busy_until_ = paced_until_ = start + static_cast<Time>(count) * pace;
    return {.beats = count, .window = window, .pace = pace};
}

void Reader::settle(const Transfer& transfer) {
    const Time length = transfer.last - transfer.first + transfer.pace;
    if (answers_.size() < requested_ || transfer.issued + length <= busy_until_) return;
    busy_until_ = transfer.issued + length;
    rate_ = static_cast<Time>(transfer.beats) / length;
}

BufferReader::BufferReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window)
    : Reader(setup, id, regions, pace, window), window_(window) {}

Time BufferReader::permitted_at() const {
    const Count replaced = requested_ - window_;
    if (replaced < 0) return Reader::permitted_at();
    if (replaced >= answers_.size()) return unknown;
    return std::max(Reader::permitted_at(), answers_.at(replaced) + mcif::outstanding_turnaround);
}

Count BufferReader::backlog() const {
    if (requested_ == permitted() || room_.at(requested_) > paced_until_ + longest_chunk_) return 0;
    return room_.even_until(requested_) - requested_;
}

BufferReader::Transfer BufferReader::plan(Time start, Count most, const Grant& grant) {
    Count end = requested_;
    while (end < requested_ + most && end < permitted() && room_.at(end) <= start) end = room_.even_until(end);
    window_ = std::clamp(grant.window, burst_beats(), full_window_);
    Transfer transfer = reserve(start, std::min(most, end - requested_), window_, grant);
    transfer.turnaround = mcif::outstanding_turnaround;
    return transfer;
}

void BufferReader::answered(const Transfer& transfer) {
    least_latency_ = std::min(least_latency_, transfer.first - transfer.issued);
    const Count begin = answers_.size();
    const Time first = begin == 0 ? transfer.first : std::max(transfer.first, answers_.last() + pace_);
    Time last = std::max(transfer.last, first + static_cast<Time>(transfer.beats - 1) * pace_);
    // The memory sees one chunk at a time, but the window slides across them.
    const Count replaced = begin + transfer.beats - 1 - transfer.window;
    if (replaced >= 0 && replaced < begin) {
        last = std::max(last, answers_.at(replaced) + transfer.turnaround + least_latency_);
    }
    answers_.append_between(transfer.beats, transfer.beats == 1 ? last : first, last);
    settle(transfer);
}

FifoReader::FifoReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count depth, Count buffer,
                       Time path)
    : Reader(setup, id, regions, 1, depth), capacity_(depth + buffer), engine_pace_(pace), path_(path) {}

Time FifoReader::permitted_at() const {
    const Count replaced = requested_ - full_window_;
    if (replaced < 0 || !buffered()) return Reader::permitted_at();
    if (replaced >= answers_.size()) return unknown;
    return std::max(Reader::permitted_at(), answers_.at(replaced) + path_ + burst_delay());
}

/// The pace at which the buffer will be full again by the end of so many beats.
Time FifoReader::catch_up_pace(Time start, Count beats) const {
    const Time lag = start - room_.at(requested_);
    return std::clamp(pace_ - lag / static_cast<Time>(beats), std::max<Time>(1, pace_ / 2), pace_);
}

// An empty FIFO fills as fast as the port allows. After that the engine sets the pace.
FifoReader::Transfer FifoReader::plan(Time start, Count most, const Grant& grant) {
    const Count fill = requested_ < capacity_ ? capacity_ - requested_ : engine_pace_ == 0 ? capacity_ : most;
    Grant used = grant;
    if (grant.rate >= full_demand()) {
        const Time hurried = catch_up_pace(start, std::min(most, beats_within(longest_chunk_, pace_)));
        pace_ = std::min(pace_, std::max(hurried, 1 / grant.most));
        used.rate = full_demand();
    }
    Transfer transfer = reserve(start, std::min(most, fill), full_window_, used);
    transfer.turnaround = std::floor(path_ + burst_delay());
    if (requested_ + transfer.beats >= capacity_) pace_ = std::max<Time>(1, engine_pace_);
    return transfer;
}

// The memory solves the window for one chunk, and for an engine that never pauses. What is kept of its answer is the
// latency that it implies, so that the window can slide across chunks and over the engine's real times.
void FifoReader::answered(const Transfer& transfer) {
    const auto covered = [&](Count beats, Time pace) { return static_cast<Time>(beats) * pace - transfer.turnaround; };
    const Time engine_pace = std::max<Time>(1, engine_pace_);
    const Count windows = (transfer.beats - 1) / full_window_;
    const Time rest = static_cast<Time>((transfer.beats - 1) % full_window_) * transfer.pace;
    Time latency = transfer.first - transfer.issued;
    const bool bound = latency > covered(full_window_, buffered() ? transfer.pace : engine_pace);
    if (bound && windows > 0) {
        latency = (transfer.last - transfer.first - rest) / static_cast<Time>(windows) - transfer.turnaround;
    }
    if (bound && buffered()) {
        slide_window(transfer, latency);
    } else if (bound && windows > 0) {
        answers_.append(transfer.beats, transfer.first, transfer.pace);
    } else {
        answers_.append_between(transfer.beats, transfer.first, transfer.last);
    }
    latency_.append(transfer.beats, latency > covered(capacity_, engine_pace) ? latency + burst_delay() : 0, 0);
    settle(transfer);
}

/// Appends the transfer's answers, none less than a round trip after the one whose place in the FIFO it takes.
void FifoReader::slide_window(const Transfer& transfer, Time latency) {
    const Count begin = answers_.size();
    const Count end = begin + transfer.beats;
    const auto answer = [&](Count beat) {
        const Time own =
            beat + 1 == end ? transfer.last : transfer.first + static_cast<Time>(beat - begin) * transfer.pace;
        if (beat < full_window_) return own;
        return std::max(own, answers_.at(beat - full_window_) + transfer.turnaround + latency);
    };
    for (Count beat = begin; beat < end; beat = answers_.size()) {
        const Count even = beat < full_window_ ? 0 : answers_.even_until(beat - full_window_);
        const Count count = std::min(end, even + full_window_) - beat;
        answers_.append_between(count, answer(beat), answer(beat + count - 1));
    }
}

Count FifoReader::known_until(Count beat) const {
    if (beat >= answers_.size()) return beat;
    const Count end = std::min(answers_.even_until(beat), latency_.even_until(beat));
    return latency_.at(beat) > 0 ? std::min(end, room_.even_until(beat)) : end;
}

Time FifoReader::available(Count beat) const {
    const Time latency = latency_.at(beat);
    const Time arrival = answers_.at(beat);
    return (latency > 0 && beat < room_.size() ? std::max(arrival, room_.at(beat) + latency) : arrival) + path_;
}

void FifoReader::take(Count count, Time first, Time spacing) {
    make_room(count, first, spacing);
    room_.forget_before(taken());
    answers_.forget_before(std::min(taken(), answers_.size() - full_window_));
    latency_.forget_before(taken());
}

}  // namespace dlavp::timing
