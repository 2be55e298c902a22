#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/models/dram/channel.h"
#include "dlavp/models/dram/queue_places.h"

namespace dlavp::dram {

/// One stream's writes to one channel. They go to the DRAM whenever no read waits, and between the reads once
/// `write_batch` have gathered. Reads then wait until only `write_rest` are left.
///
/// A write is answered when it is queued, so its command is fixed only when a read could tell the difference.
class WriteQueue {
public:
    WriteQueue(const DramSpec& spec, Channel& channel);

    /// Queues bursts that are offered evenly from `first` to `last`. Gives the tick at which the last has a place.
    Tick push(const Run& run, Tick first, Tick last);

    /// Issues the writes that go ahead of a read which arrives at `horizon`.
    void issue_before(Tick horizon) {
        if (horizon >= due_) issue_waiting(horizon);
    }

private:
    struct Entry {
        Run run{};
        Tick first = 0;
        Tick spacing = 0;

        Tick arrival(std::uint32_t burst) const { return first + burst * spacing; }
        std::uint32_t arrived_by(Tick tick) const;
    };

    /// Counts from the oldest burst that waits. Gives `no_tick` if there are not so many.
    Tick arrival_of(std::uint32_t burst) const;
    std::uint32_t arrived_by(Tick tick) const;
    void append(const Place& place, std::uint32_t bursts, Tick first, Tick spacing);
    void remove(Entry& entry, std::uint32_t bursts);
    void issue_waiting(Tick horizon);
    /// Issues so many bursts of the oldest entry, while no read waits.
    void issue_oldest(std::uint32_t bursts, Opening opening);
    void issue_between_reads(Tick full);

    Channel* channel_;
    std::uint32_t batch_;
    std::uint32_t rest_;
    Tick burst_ticks_;
    QueuePlaces places_;  ///< Only issued writes count here.
    std::vector<Entry> entries_;
    std::size_t oldest_ = 0;
    std::uint32_t waiting_ = 0;  ///< The entries from the oldest on hold so many bursts.
    Tick latest_ = 0;            ///< The newest burst arrived at this tick, and none overtakes it.
    Tick due_ = no_tick;         ///< Nothing can be issued for an earlier horizon.

    /// The writes that have had the channel since the reads last left it.
    struct Spell {
        Opening opening{};
        Tick until = -1;          ///< The last leaves the queue at this tick.
        std::uint64_t reads = 0;  ///< The spell is over once the channel has taken more reads than this.
    } spell_;

    std::vector<Run> runs_;
    std::vector<Tick> leaving_;
};

}  // namespace dlavp::dram
