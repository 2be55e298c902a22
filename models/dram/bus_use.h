#pragma once

#include <algorithm>

#include "dlavp/models/dram/timeline.h"

namespace dlavp::dram {

/// When one direction lets the other have the channel.
struct Opening {
    Tick rows = 0;      ///< No request of its own waits any more, so the other's rows may be opened.
    Tick commands = 0;  ///< The data bus has turned round as well.
};

/// The times in which one direction, reading or writing, keeps the other from a channel.
class BusUse {
public:
    /// The other direction's commands follow this one's by at least `turn`.
    explicit BusUse(Tick turn) : turn_(std::max<Tick>(turn, 1)) {}

    /// Notes a request that waits from `from`, leaves its queue at `left`, and has its last command at `command`.
    void add(Tick from, Tick left, Tick command) {
        used_.mark(from, command + turn_);
        if (command + turn_ <= latest_.commands) return;
        latest_ = {std::max(latest_.rows, left), command + turn_};
    }

    Opening opening(Tick from) const {
        if (from >= latest_.commands) return {from, from};
        const Tick free = used_.first_free(from);
        return {std::max(from, free == latest_.commands ? latest_.rows : free - turn_), free};
    }

    /// Gives the first tick in use from `from` on, or `limit` if that is earlier.
    Tick next_use(Tick from, Tick limit) const { return std::min(limit, used_.first_taken(from)); }

    Tick turn() const { return turn_; }
    Tick end() const { return latest_.commands; }
    void forget_before(Tick tick) { used_.forget_before(tick); }

private:
    Tick turn_;
    Timeline used_;
    Opening latest_{};
};

}  // namespace dlavp::dram
