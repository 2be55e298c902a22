#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "dlavp/models/dram/channel.h"

namespace dlavp::dram {

/// The reads of a chunk whose window is so short that each one's latency counts. Writes that come after the chunk was
/// reserved cannot move its reads any more, so this works out what they would have cost it.
class ExposedReads {
public:
    /// The read could be `slack` later without holding up the next round.
    void add(const Place& place, Tick command, Tick slack) { reads_.push_back({place, rounds_, command, slack}); }
    /// The reads of one round are in flight together.
    void end_round() { ++rounds_; }

    /// Settles the reads before `tick`, while the channels still remember them.
    void settle_before(Tick tick, std::span<const Channel> channels) {
        for (; settled_ < reads_.size() && reads_[settled_].command < tick; ++settled_) {
            const Read& read = reads_[settled_];
            if (std::exchange(round_, read.round) != read.round) loss_ += std::exchange(loss_of_round_, 0);
            const Tick delay = channels[read.place.channel].delay_by_writes(read.place, read.command);
            loss_of_round_ = std::max(loss_of_round_, delay - read.slack);
        }
    }

    /// Gives the ticks that the reads before `tick` would have lost, and forgets them.
    Tick take_loss(Tick tick, std::span<const Channel> channels) {
        settle_before(tick, channels);
        reads_.erase(reads_.begin(), reads_.begin() + static_cast<std::ptrdiff_t>(std::exchange(settled_, 0)));
        return std::exchange(loss_, 0) + std::exchange(loss_of_round_, 0);
    }

    bool empty() const { return reads_.empty(); }

private:
    struct Read {
        Place place{};
        std::uint32_t round = 0;
        Tick command = 0;
        Tick slack = 0;
    };

    std::vector<Read> reads_;
    std::size_t settled_ = 0;
    std::uint32_t rounds_ = 0;
    std::uint32_t round_ = 0;  ///< The last settled read belongs to this one.
    Tick loss_of_round_ = 0;
    Tick loss_ = 0;  ///< The rounds before `round_` have lost this.
};

}  // namespace dlavp::dram
