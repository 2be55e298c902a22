#include "dlavp/models/nvdla/timing/dma/reader.h"

#include "dlavp/models/nvdla/timing/hardware.h"

namespace dlavp::timing {
namespace {

/// The beat that the port asks for when it takes the last of so many requests.
Count beat_at_last(Count beats, Count requests) {
    return requests > mcif::queued_requests ? beats - beats * mcif::queued_requests / requests - 1 : 0;
}

}  // namespace

Reader::Reader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window)
    : DmaClient(setup, id, regions, false), pace_(std::max<Time>(1, pace)), full_window_(window) {}

void Reader::add_refusals(LayerReport& report, Time cycles, Count requests) const {
    report.refused_reads[static_cast<std::size_t>(id())] =
        static_cast<Cycles>(std::max<Time>(0, cycles - static_cast<Time>(requests)));
}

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

BufferReader::BufferReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window,
                           Asking asking)
    : Reader(setup, id, regions, pace, window),
      window_(std::min(window, outstanding())),
      requests_(requests_in(regions, setup.config.bus_bytes(), cdma::request_atoms)) {
    if (asking.burst > 0) mean_burst_ = asking.burst;
    readiness_ = 1 / std::max(1.0, asking.pace * request_rate());
    ready_rate_ = readiness_ * request_rate();
    if (readiness_ == 1 || request_rate() == 1) return;
    // Until the port's places run out, the weights take each cycle in which the input has no request ready.
    const double early = std::min(1.0, static_cast<double>(outstanding()) * readiness_ / static_cast<double>(beats()));
    const double taken = std::min(1.0, readiness_ / (1 - readiness_));
    turns_taken_ = 1 / (early / taken + 1 - early);
}

void BufferReader::hold(Time time) {
    if (time <= due() || held_until_ > 0) return;
    held_until_ = paced_until_ = time;
    forget_due();
}

Time BufferReader::usable(Time cycles) const {
    const double unasked = static_cast<double>(requested_ + backlog()) - position_ - ahead_;
    return std::clamp(unasked / request_rate(), 0.0, cycles * readiness_);
}

double BufferReader::ask_ahead(Time now, Time cycles) {
    const double left = left_of_chunk(now);
    const double position = static_cast<double>(requested_) - left;
    const double moved = position - std::exchange(position_, position);
    if (cycles != unknown) ahead_ += std::min(cycles, asking_for(now)) * request_rate() - moved;
    return ahead_ = std::clamp(ahead_, 0.0, left + static_cast<double>(backlog()));
}

void BufferReader::add_to(LayerReport& report) const {
    DmaClient::add_to(report);
    add_refusals(report, offering_, requests_);
}

// CDMA offers requests from when it has room until the port has taken all but the few that can wait before the arbiter.
void BufferReader::note_offers(Time start, Count left, const Transfer& transfer, const Grant& grant) {
    const Count first = requested_;
    const double waiting = static_cast<double>(mcif::queued_requests * beats()) / static_cast<double>(requests_);
    const double unasked = static_cast<double>(left) - ahead_ - waiting;
    if (unasked <= 0) return;
    const Time trip = least_latency_ == unknown ? 0 : least_latency_ + transfer.turnaround;
    const Time pace = std::max(transfer.pace, trip / static_cast<Time>(transfer.window));
    const Time until =
        start + std::max(std::min(unasked / grant.ask_rate, unasked * pace), (unasked - grant.spare) * pace);
    offering_ +=
        until - (room_.at(first) == offered_room_ ? offered_until_ : std::max(offered_until_, room_.at(first)));
    offered_room_ = room_.at(first);
    offered_until_ = until;
}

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
    if (answers_.size() == requested_ && requested_ > 0) idle_ += std::max<Time>(0, start - answers_.last());
    window_ = std::clamp(grant.window, burst_beats(), full_window_);
    Transfer transfer = reserve(start, std::min(most, end - requested_), window_, grant);
    transfer.turnaround = mcif::outstanding_turnaround;
    transfer.lead = ahead_ * transfer.pace;
    // Only the last estimate counts, and another follows while so much is left.
    const Count left = room_.even_until(requested_) - requested_;
    if (left <= transfer.beats + outstanding() + mcif::queued_requests * cdma::request_atoms)
        note_offers(start, left, transfer, grant);
    return transfer;
}

void BufferReader::answered(const Transfer& transfer) {
    least_latency_ = std::min(least_latency_, transfer.first - transfer.issued);
    const Count begin = answers_.size();
    Time first = begin == 0 ? transfer.first : std::max(transfer.first, answers_.last() + pace_);
    Time last = std::max(transfer.last, first + static_cast<Time>(transfer.beats - 1) * pace_);
    // The memory sees one chunk at a time, but the window slides across them.
    const Count replaced = begin + transfer.beats - 1 - transfer.window;
    if (replaced >= 0 && replaced < begin) {
        last = std::max(last, answers_.at(replaced) + transfer.turnaround + least_latency_);
    }
    if (transfer.beats > transfer.window) first = answer_early_windows(transfer, first, last);
    const Count beats = begin + transfer.beats - answers_.size();
    answers_.append_between(beats, beats == 1 ? last : first, last);
    settle(transfer);
}

// Where round trips set the pace, the last window's answers come together, and the next chunk waits for those. This
// records the windows before it, and returns when the rest start to come.
Time BufferReader::answer_early_windows(const Transfer& transfer, Time first, Time last) {
    const Time trip = least_latency_ + transfer.turnaround;
    if (trip <= static_cast<Time>(transfer.window) * transfer.pace) return first;
    const Count trips = (transfer.beats - 1) / transfer.window;
    const Time length = std::min(static_cast<Time>(trips) * trip, last - first);
    const Time spacing = length / static_cast<Time>(trips * transfer.window);
    if (spacing <= (last - first) / static_cast<Time>(transfer.beats - 1)) return first;
    answers_.append(trips * transfer.window, first, spacing);
    return first + length;
}

FifoReader::FifoReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count depth, Count buffer,
                       Time path)
    : Reader(setup, id, regions, 1, depth),
      capacity_(depth + buffer),
      engine_pace_(pace),
      path_(path),
      bursts_(burst_beats() > 1 ? regions : Regions{}, setup.config.bus_bytes(), burst_beats()),
      requests_(requests_in(regions, setup.config.bus_bytes(), beats())),
      last_request_beat_(beat_at_last(beats(), requests_)) {}

void FifoReader::add_to(LayerReport& report) const {
    DmaClient::add_to(report);
    add_refusals(report, last_request_ - started_, requests_);
}

/// When the FIFO has a place for the beat: the one before has come, and has moved on into the buffer.
Time FifoReader::asked_at(Count beat) const {
    const Count replaced = beat - full_window_;
    return replaced < 0 ? room_.at(beat) : std::max(room_.at(beat), available(replaced));
}

Count FifoReader::places_wanted(Time now) const {
    if (due() > now && (answers_.size() == 0 || answers_.last() <= now)) return 0;
    return std::min(full_window_, std::min(room_.size(), beats()) - answers_.count_until(now));
}

Count BufferReader::places_wanted(Time now) const {
    const Count asked = has_room(now) ? room_.even_until(requested_) : requested_;
    return std::min(full_window_, asked - answers_.count_until(now));
}

Time FifoReader::permitted_at() const {
    // BDMA turns to the other port only when its FIFO is empty.
    if (requested_ == port_changed_at_) return taken() < requested_ ? unknown : room_.at(room_.size() - 1);
    return place_at(follows_bursts() ? burst_end(requested_) - 1 : requested_);
}

// A reader that follows its bursts stops when their places run out. Any other goes on with its engine.
Count FifoReader::backlog() const {
    if (!follows_bursts() || due() == unknown) return 0;
    return placed_beats(std::min(full_window_, beats() - requested_), due());
}

Time FifoReader::place_at(Count beat) const {
    return beat < room_.size() && beat - full_window_ < arrivals_.size() ? asked_at(beat) : unknown;
}

/// Of at most `most` beats, those whose bursts have their places by `until`.
Count FifoReader::placed_beats(Count most, Time until) const {
    Count end = burst_end(requested_);
    while (end < requested_ + most) {
        const Count next = burst_end(end);
        if (next > requested_ + most || place_at(next - 1) > until) break;
        end = next;
    }
    return std::min(most, end - requested_);
}

/// The pace at which the buffer will be full again by the end of so many beats.
Time FifoReader::catch_up_pace(Time start, Count beats) const {
    const Time lag = start - room_.at(requested_);
    return std::clamp(pace_ - lag / static_cast<Time>(beats), Time{1}, pace_);
}

// An empty FIFO fills as fast as the port allows. After that the engine sets the pace.
FifoReader::Transfer FifoReader::plan(Time start, Count most, const Grant& grant) {
    const Count fill = requested_ < capacity_ ? capacity_ - requested_ : engine_pace_ == 0 ? capacity_ : most;
    // However hurried, a chunk may last as long as the engine takes for it, since its window can hold it back.
    if (requested_ >= capacity_) most = std::min(most, std::max(full_window_, beats_within(longest_chunk_, pace_)));
    // A chunk of several windows takes as many round trips, and meets no queue that forms meanwhile.
    if (requested_ < capacity_) {
        const Time trips = least_latency_ == unknown ? 1 : longest_chunk_ / (least_latency_ + path_);
        most = std::min(most, full_window_ * std::max<Count>(1, static_cast<Count>(trips)));
    }
    Grant used = grant;
    if (grant.rate >= full_demand()) {
        const Time hurried = catch_up_pace(start, std::min(most, beats_within(longest_chunk_, pace_)));
        pace_ = std::min(pace_, std::max(hurried, 1 / grant.most));
        used.rate = full_demand();
    }
    // A queue on the port, or a lack of places in it, keeps the reader below its engine's rate.
    if (grant.queue > 0) most = std::min(most, full_window_);
    if (grant.window < full_window_ && least_latency_ == unknown) most = std::min(most, grant.window);
    if (grant.window < full_window_ && least_latency_ != unknown) {
        used.rate =
            std::min(used.rate, static_cast<double>(grant.window) / (least_latency_ + mcif::outstanding_turnaround));
    }
    most = std::min(most, fill);
    if (follows_bursts() && most <= 2 * full_window_) most = placed_beats(most, start + longest_chunk_);
    Transfer transfer = reserve(start, most, full_window_, used);
    transfer.queue = grant.queue;
    transfer.queue_ends = grant.queue_ends;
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
    least_latency_ = std::min(least_latency_, latency);
    const bool bound = latency > covered(full_window_, buffered() ? transfer.pace : engine_pace);
    if (bound && windows > 0) {
        // A late first beat says nothing of the others. An early one shared its access with the chunk before.
        const auto trips = static_cast<Time>(windows);
        const Time later = (transfer.last - transfer.first - rest) / trips - transfer.turnaround;
        latency = std::min(later, (latency + trips * later) / (trips + 1));
    }
    const Time on_pace = transfer.first + static_cast<Time>(transfer.beats - 1) * transfer.pace;
    if (bound && windows > 0 && on_pace <= transfer.last) {
        answers_.append(transfer.beats, transfer.first, transfer.pace);
    } else {
        answers_.append_between(transfer.beats, transfer.first, transfer.last);
    }
    queue_ends_ = transfer.queue_ends;
    latency = std::max(latency, transfer.queue);
    // Whole bursts may leave a few places of the FIFO empty.
    const Count least_used = full_window_ - (burst_beats() - 1);
    urgent_ = bound || transfer.queue > 0 || latency > covered(least_used, engine_pace);
    latency_.append(transfer.beats, urgent_ ? latency : 0, 0);
    settle(transfer);
    extend_arrivals();
}

// A burst is asked for when its last beat has a place. Single beats go in runs, as far as their places come evenly.
void FifoReader::extend_arrivals() {
    for (Count beat = arrivals_.size(); beat < answers_.size(); beat = arrivals_.size()) {
        const Time latency = latency_.at(beat);
        Count end = std::min(answers_.even_until(beat), latency_.even_until(beat));
        Time first = 0;
        Time last = 0;
        if (latency > 0 && burst_beats() > 1) {
            const Count whole = burst_end(beat);
            if (whole > room_.size()) return;
            end = std::min(end, whole);
            const Time asked = asked_at(whole - 1);
            first = std::max(std::min(asked + latency, std::max(queue_ends_, asked + least_latency_)),
                             beat == 0 ? 0 : arrivals_.last() + 1);
            last = first + static_cast<Time>(end - 1 - beat);
        } else if (latency > 0) {
            if (beat >= room_.size()) return;
            const Count window_end = beat < full_window_ ? 0 : arrivals_.even_until(beat - full_window_);
            end = std::min({end, room_.even_until(beat), window_end + full_window_});
            first = asked_at(beat) + latency;
            last = asked_at(end - 1) + latency;
        }
        arrivals_.append_between(end - beat, std::max(first, answers_.at(beat)), std::max(last, answers_.at(end - 1)));
    }
}

void FifoReader::take(Count count, Time first, Time spacing) {
    make_room(count, first, spacing);
    extend_arrivals();
    if (last_request_ == unknown && last_request_beat_ < taken()) last_request_ = asked_at(last_request_beat_);
    room_.forget_before(taken());
    answers_.forget_before(taken());
    latency_.forget_before(taken());
    arrivals_.forget_before(taken() - full_window_);
}

}  // namespace dlavp::timing
