#pragma once

#include "dlavp/models/nvdla/timing/dma/client.h"

namespace dlavp::timing {

/// A client that asks for a beat once there is room for it, and shares its port with the other readers.
class Reader : public DmaClient {
public:
    /// `pace` is the least number of cycles a beat.
    Reader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window);

    /// So many of the port's places in flight it holds, or would take.
    virtual Count places_wanted(Time now) const = 0;
    /// The shortest time that the memory has taken to answer it, or `unknown`.
    Time least_latency() const { return least_latency_; }

    /// Whether its FIFO fails to cover the round trip, so that any delay holds up its engine.
    bool is_urgent() const { return urgent_; }

    /// The most beats that it has in flight.
    Count full_window() const { return full_window_; }

    /// Beats a cycle that it asks of the port at `now`.
    double demand(Time now) const;
    /// Beats a cycle that its next chunk would like.
    double full_demand() const { return 1 / pace_; }
    bool mid_chunk(Time now) const { return busy_until_ > now; }
    /// When it will stop asking, if it gets `rate` from `now` on.
    Time stops_at(Time now, double rate) const;
    /// Contenders leave this reader only `rate` beats a cycle, from `now` to `until`. The chunk that is under way
    /// cannot be slowed any more, so the next one starts later.
    void slow_down(double rate, Time now, Time until);

protected:
    Time permitted_at() const override { return requested_ < room_.size() ? room_.at(requested_) : unknown; }
    /// Beats that it will ask for without a break, after the chunk that is under way.
    virtual Count backlog() const { return 0; }
    /// Beats that are left of the chunk that is under way at `now`.
    double left_of_chunk(Time now) const { return std::max<Time>(0, busy_until_ - now) * rate_; }
    void make_room(Count beats, Time first, Time spacing) {
        room_.append(beats, first, spacing);
        forget_due();
    }
    /// A transfer of at most `most` beats that keeps to the grant.
    Transfer reserve(Time start, Count most, Count window, const Grant& grant);
    /// Gives up the part of the reservation that a slow memory has left unused.
    void settle(const Transfer& transfer);

    /// Reports the stalls of a reader that hands the port `requests`, and needs `cycles` to be rid of them.
    void add_refusals(LayerReport& report, Time cycles, Count requests) const;

    bool urgent_ = false;
    Time least_latency_ = unknown;
    Timeline room_;  ///< There is room for each beat from then on.
    Time pace_;
    Count full_window_;

private:
    double rate_ = 0;
    Time busy_until_ = 0;
    double lost_rate_ = 0;  ///< This loss is already accounted for, up to `lost_until_`.
    Time lost_until_ = 0;
};

/// How one of CDMA's readers makes its requests.
struct Asking {
    double burst = 0;  ///< This is the mean of its bursts' beats, or 0 if that follows from the regions.
    Time pace = 0;     ///< It takes at least so many cycles to ask for a beat.
};

/// CDMA's readers. They write straight into CBUF, so the port's count of outstanding beats is their window.
class BufferReader final : public Reader {
public:
    BufferReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window, Asking asking = {});

    Count permitted() const { return room_.size(); }
    /// CBUF has room for `beats` more from `time` on.
    void permit(Count beats, Time time) { make_room(std::min(beats, this->beats() - permitted()), time, 0); }
    /// Its first chunk waits until `time`, behind requests that others made earlier.
    void hold(Time time);
    bool is_eager(Time now) const { return mid_chunk(now) || (has_room(now) && now >= held_until_); }
    /// So long it has had room for its latest beats.
    Time asking_for(Time now) const { return now - room_.at(mid_chunk(now) ? requested_ - 1 : requested_); }
    /// Returns the beats that the hardware has asked for ahead of the chunks, after `cycles` more of the address
    /// channel. With `unknown`, it has only kept up with them.
    double ask_ahead(Time now, Time cycles);
    /// The share of the address channel's cycles in which it can have a burst ready.
    double readiness() const { return readiness_; }
    /// The beats a cycle that it asks for when it has the channel to itself.
    double ready_rate() const { return ready_rate_; }
    /// Of so many cycles of the address channel, those that it has a use for.
    Time usable(Time cycles) const;
    /// Takes back all but this share of those beats, which had no places.
    void keep_ahead(double share) { ahead_ *= share; }
    Count places_wanted(Time now) const override;
    /// Cycles in which it had asked for a beat that had not come.
    Time awaited() const { return answers_.last() - room_.at(0) - idle_; }
    void add_to(LayerReport& report) const override;

private:
    Time permitted_at() const override;
    Count backlog() const override;
    Transfer plan(Time start, Count most, const Grant& grant) override;
    void answered(const Transfer& transfer) override;

    bool has_room(Time now) const { return requested_ < permitted() && room_.at(requested_) <= now; }
    Time answer_early_windows(const Transfer& transfer, Time first, Time last);
    void note_offers(Time start, Count left, const Transfer& transfer, const Grant& grant);

    Count window_;
    Time offering_ = 0;  ///< So long it has offered the port a request.
    Time offered_until_ = 0;
    Time held_until_ = 0;
    Time offered_room_ = unknown;  ///< The latest offers were for the room that it got then.
    Count requests_;
    double readiness_ = 1;
    double ready_rate_ = 1;
    double ahead_ = 0;
    double position_ = 0;  ///< The chunks had got so far when it was last so far ahead.
    Time idle_ = 0;        ///< So long it had nothing in flight, for want of room.
};

/// The RDMAs. They keep no more beats in flight than their FIFO holds, so a long round trip sets their pace.
class FifoReader final : public Reader {
public:
    /// `pace` is the engine's, or 0 for a stream so thin that it only ever tops up its FIFO. `path` is from the port to
    /// the engine. `buffer` beats can wait behind the FIFO, which rides out a pause of the memory but widens no window.
    FifoReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count depth, Count buffer,
               Time path);

    void start(Time time) { make_room(capacity_, started_ = time, 0); }
    /// When each beat reaches the port. A beat is here once its place in the FIFO is known to be free.
    const Timeline& arrivals() const { return arrivals_; }
    /// When the engine can have the beat.
    Time available(Count beat) const { return arrivals_.at(beat) + path_; }
    Count taken() const { return room_.size() - capacity_; }
    /// The engine takes the next `count` beats.
    void take(Count count, Time first, Time spacing);
    Count places_wanted(Time now) const override;
    void add_to(LayerReport& report) const override;

private:
    Transfer plan(Time start, Count most, const Grant& grant) override;
    void answered(const Transfer& transfer) override;
    Time permitted_at() const override;
    Count backlog() const override;
    Time catch_up_pace(Time start, Count beats) const;
    void extend_arrivals();
    Time asked_at(Count beat) const;
    /// The same, or `unknown`.
    Time place_at(Count beat) const;
    Count burst_end(Count beat) const { return std::min(bursts_.end_of(beat), beats()); }
    Count placed_beats(Count most, Time until) const;
    /// Whether its chunks leave when whole bursts have places, which matters only if no FIFO hides the wait.
    bool follows_bursts() const { return urgent_ && burst_beats() > 1; }
    /// A request waits until there is room for its whole burst.
    Time burst_delay() const { return static_cast<Time>(burst_beats() - 1) * (buffered() ? 1 : engine_pace_); }
    bool buffered() const { return capacity_ > full_window_; }

    Count capacity_;
    Time engine_pace_;
    Time path_;
    Bursts bursts_;
    Timeline latency_;  ///< It is 0 for beats whose latency the FIFO covers.
    Timeline arrivals_;
    Count requests_;
    Count last_request_beat_;
    Time queue_ends_ = unknown;
    Time started_ = 0;
    Time last_request_ = unknown;
};

}  // namespace dlavp::timing
