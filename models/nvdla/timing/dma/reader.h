#pragma once

#include "dlavp/models/nvdla/timing/dma/client.h"

namespace dlavp::timing {

/// A client that asks for a beat once there is room for it, and shares its port with the other readers.
class Reader : public DmaClient {
public:
    /// `pace` is the least number of cycles a beat.
    Reader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window);

    /// What a reader has asked for ahead of the rate at which the port answers. It stands before any later request.
    struct Queue {
        double beats = 0;
        Time cycles = 0;
    };
    virtual Queue queue(Time /*now*/) const { return {}; }
    /// The shortest time that the memory has taken to answer it, or `unknown`.
    Time least_latency() const { return least_latency_; }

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
    /// Those, and the rest of the chunk that is under way at `now`.
    double unrequested(Time now) const {
        return std::max<Time>(0, busy_until_ - now) * rate_ + static_cast<double>(backlog());
    }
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
    /// The beat that the port asks for when it takes the last of so many requests.
    Count beat_at_last(Count requests) const;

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

/// CDMA's readers. They write straight into CBUF, so the port's count of outstanding beats is their window.
class BufferReader final : public Reader {
public:
    /// `burst` is the mean of its bursts' beats, or 0 if that follows from the regions.
    BufferReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window, double burst = 0);

    Count permitted() const { return room_.size(); }
    /// CBUF has room for `beats` more from `time` on.
    void permit(Count beats, Time time) { make_room(std::min(beats, this->beats() - permitted()), time, 0); }
    Queue queue(Time now) const override;
    /// Cycles in which it had asked for a beat that had not come.
    Time awaited() const { return answers_.last() - room_.at(0) - idle_; }
    void add_to(LayerReport& report) const override;

private:
    Time permitted_at() const override;
    Count backlog() const override;
    Transfer plan(Time start, Count most, const Grant& grant) override;
    void answered(const Transfer& transfer) override;

    Count window_;
    Count requests_;
    Time idle_ = 0;  ///< So long it had nothing in flight, for want of room.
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
    void add_to(LayerReport& report) const override;

private:
    Transfer plan(Time start, Count most, const Grant& grant) override;
    void answered(const Transfer& transfer) override;
    Time permitted_at() const override;
    Time catch_up_pace(Time start, Count beats) const;
    void extend_arrivals();
    Time asked_at(Count beat) const;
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
    Time started_ = 0;
    Time last_request_ = unknown;
};

}  // namespace dlavp::timing
