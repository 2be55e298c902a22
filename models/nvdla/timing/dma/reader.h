#pragma once

#include "dlavp/models/nvdla/timing/dma/client.h"

namespace dlavp::timing {

/// A client that asks for a beat once there is room for it, and shares its port with the other readers.
class Reader : public DmaClient {
public:
    /// `pace` is the least number of cycles a beat.
    Reader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window);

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
    void make_room(Count beats, Time first, Time spacing) {
        room_.append(beats, first, spacing);
        forget_due();
    }
    /// A transfer of at most `most` beats that keeps to the grant.
    Transfer reserve(Time start, Count most, Count window, const Grant& grant);
    /// Gives up the part of the reservation that a slow memory has left unused.
    void settle(const Transfer& transfer);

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
    BufferReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count window);

    Count permitted() const { return room_.size(); }
    /// CBUF has room for `beats` more from `time` on.
    void permit(Count beats, Time time) { make_room(std::min(beats, this->beats() - permitted()), time, 0); }

private:
    Time permitted_at() const override;
    Count backlog() const override;
    Transfer plan(Time start, Count most, const Grant& grant) override;
    void answered(const Transfer& transfer) override;

    Count window_;
    Time least_latency_ = unknown;
};

/// The RDMAs. They keep no more beats in flight than their FIFO holds, so a long round trip sets their pace.
class FifoReader final : public Reader {
public:
    /// `pace` is the engine's, or 0 for a stream so thin that it only ever tops up its FIFO. `path` is from the port to
    /// the engine. `buffer` beats can wait behind the FIFO, which rides out a pause of the memory but widens no window.
    FifoReader(const DmaSetup& setup, Client id, const Regions& regions, Time pace, Count depth, Count buffer,
               Time path);

    void start(Time time) { make_room(capacity_, time, 0); }
    /// The end of the beats, from `beat` on, whose arrival is known and evenly spaced.
    Count known_until(Count beat) const;
    /// When the engine can have the beat.
    Time available(Count beat) const;
    Count taken() const { return room_.size() - capacity_; }
    /// The engine takes the next `count` beats.
    void take(Count count, Time first, Time spacing);

private:
    Transfer plan(Time start, Count most, const Grant& grant) override;
    void answered(const Transfer& transfer) override;
    Time permitted_at() const override;
    Time catch_up_pace(Time start, Count beats) const;
    void slide_window(const Transfer& transfer, Time latency);
    /// A request waits until there is room for its whole burst.
    Time burst_delay() const { return static_cast<Time>(burst_beats() - 1) * (buffered() ? 1 : engine_pace_); }
    bool buffered() const { return capacity_ > full_window_; }

    Count capacity_;
    Time engine_pace_;
    Time path_;
    Timeline latency_;  ///< It is 0 for beats whose latency the FIFO covers.
};

}  // namespace dlavp::timing
