#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dlavp/models/dram/activates.h"
#include "dlavp/models/dram/address_map.h"
#include "dlavp/models/dram/bank.h"
#include "dlavp/models/dram/bank_refresh.h"
#include "dlavp/models/dram/bus_use.h"
#include "dlavp/models/dram/dram_clock.h"
#include "dlavp/models/dram/memory_timing.h"
#include "dlavp/models/dram/timeline.h"

namespace dlavp::dram {

/// One channel's banks and buses. Each command takes the earliest place that the commands reserved before it leave,
/// which may be ahead of older ones that wait for their bank: first-ready scheduling. Rows stay open until needed.
class Channel {
public:
    Channel(const DramSpec& spec, Statistics& statistics);

    struct Commands {
        Tick first = 0;
        Tick last = 0;
        Tick left = 0;  ///< The last burst leaves its queue with the activate that it needs, or else with its command.
    };

    /// The row is opened at `arrival`, and the run takes the data bus in one piece, not before `packed`. Its first
    /// command is given as if it had not waited for the rest. Before `floor` the bus is known to be full.
    Commands read(const Run& run, Tick arrival, Tick packed, Tick& floor);

    /// Writes a run while no read waits. Its bursts arrive `spacing` apart. Gives the tick at which the last leaves.
    Tick write(const Run& run, Opening opening, Tick last_arrival, Tick spacing);

    /// Writes a batch, and reserves the idle time for turning the data bus round and back. Gives the tick at which each
    /// run leaves. Runs may be empty.
    void write_between_reads(std::span<const Run> batch, Tick arrival, std::span<Tick> left);

    /// Takes those bursts out of a batch that their banks and bank groups would keep waiting longest.
    void leave_out_slowest(std::span<Run> batch, std::uint32_t bursts);

    /// Estimates when a write would leave its queue, and reserves nothing.
    Tick write_leaves(const Place& place, Opening opening);

    /// Gives how much later a reserved read would be, had the writes around it been known.
    Tick delay_by_writes(const Place& place, Tick command) const;

    Opening opening_for_writes(Tick from) const { return reading_.opening(from); }
    Opening opening_for_reads(Tick from) const {
        const Opening opening = writing_.opening(from);
        if (from >= writes_.waiting_from) return opening;
        // Earlier writes went because no read was known to wait, and would have given way to this one.
        return {from, std::min(opening.commands, from + writing_.turn())};
    }
    Tick next_read(Tick from, Tick limit) const { return reading_.next_use(from, limit); }
    std::uint64_t reads() const { return reads_; }
    /// Gives the ticks from one burst to the next, in consecutive writes that nothing holds up.
    Tick write_pace() const { return write_pace_; }
    Tick first_free(Tick from) const { return data_bus_.first_free(from); }
    /// No read will arrive before this tick any more.
    void advance(Tick now) { now_ = now; }
    void forget_before(Tick tick);

private:
    /// A visit as far as it is planned before its command has a place on the buses.
    struct Plan {
        Visit visit{};
        Tick activate = no_tick;

        Tick left(const Run& run, Tick last) const { return run.bursts == 1 ? std::min(activate, last) : last; }
    };

    struct Group {
        Timeline commands{};
        Tick write_end = long_ago;  ///< The data of its latest write ends here.
        std::uint32_t load = 0;     ///< The present batch of writes takes so much of `commands`.
    };

    /// The latest writes that went while no read waited.
    struct Writes {
        Tick waiting_from = 0;  ///< The last run has kept reads waiting since this tick.
        Tick first_command = 0;
        bool turned = true;  ///< Whether a read has followed, and the data bus is reserved for the turns.
    };

    /// Rows that were last used before this have been closed by `tick`.
    Tick last_refresh(const Place& place, Tick tick);
    /// Gives the tick from which the bank serves a request that arrives at `arrival`, and cannot go before `turn`.
    Tick past_refresh(const Place& place, Tick arrival, Tick turn) const;
    /// Plans the visit up to the earliest tick at which its bank allows the command.
    Plan open_row(const Place& place, Tick arrival);
    Plan search_bank(const Place& place, Tick arrival);
    /// Keeps a read behind the writes to its own bank group.
    Tick past_group_writes(const Place& place, Tick earliest) const;
    /// Returns the tick of the last command.
    Tick transfer(const Run& run, Tick earliest, Tick data_delay, std::uint32_t group_gap);
    Tick write_spread(const Run& run, Visit visit, Tick last_arrival, Tick spacing);
    void hold_groups(std::span<const Run> batch, Tick from);

    DramSpec spec_;
    DramClock clock_;
    BankRefresh bank_refresh_;
    Statistics& statistics_;
    std::uint32_t burst_ticks_;
    std::uint32_t write_gap_;       ///< Writes in one bank group are so far apart.
    std::uint32_t write_recovery_;  ///< A write keeps its row open for so long.
    Tick write_pace_;
    /// Only where a row's commands take longer than a burst can the command bus hold anything up.
    bool commands_crowd_;
    Timeline data_bus_;
    Timeline command_bus_;
    Activates activates_;
    BusUse reading_;
    BusUse writing_;
    Writes writes_;
    std::vector<Bank> banks_;
    std::vector<Group> groups_;
    std::uint32_t last_rank_ = 0;
    std::uint64_t reads_ = 0;
    Tick now_ = 0;
    std::vector<Tick> ends_;
};

}  // namespace dlavp::dram
