#pragma once

#include <bit>
#include <cstdint>
#include <vector>

#include "dlavp/models/dram/timeline.h"

namespace dlavp::dram {

/// When each place in a queue of bursts becomes free.
class QueuePlaces {
public:
    /// The bursts of a run leave `spacing` apart.
    QueuePlaces(std::uint32_t depth, Tick spacing)
        : runs_(std::bit_ceil(depth)), mask_(std::bit_ceil(depth) - 1), depth_(depth), spacing_(spacing) {
        runs_[0].places = depth;
    }

    /// Gives the tick from which so many places are free, which must be at least one and at most all.
    Tick room_for(std::uint32_t bursts) const {
        std::uint32_t index = oldest_;
        for (; bursts > at(index).places; ++index) bursts -= at(index).places;
        return at(index).last - (at(index).places - bursts) * spacing_;
    }
    Tick empty_from() const { return at(end_ - 1).last; }

    /// A run takes the places that are free first, and its last burst leaves at `last`. No run comes before `arrival`.
    void occupy(std::uint32_t bursts, Tick last, Tick arrival) {
        bursts = std::min(bursts, depth_);
        if (empty_from() <= arrival && bursts != depth_) {
            oldest_ = 0;
            end_ = 2;
            runs_[0] = {0, depth_ - bursts};
            runs_[1] = {last, bursts};
            return;
        }
        std::uint32_t left = bursts;
        for (; left != 0 && left >= at(oldest_).places; ++oldest_) left -= at(oldest_).places;
        at(oldest_).places -= left;
        std::uint32_t index = end_++;
        for (; index != oldest_ && at(index - 1).last > last; --index) at(index) = at(index - 1);
        at(index) = {last, bursts};
    }

private:
    struct Leaving {
        Tick last = 0;
        std::uint32_t places = 0;
    };

    Leaving& at(std::uint32_t index) { return runs_[index & mask_]; }
    const Leaving& at(std::uint32_t index) const { return runs_[index & mask_]; }

    std::vector<Leaving> runs_;  ///< A ring, sorted from `oldest_` to before `end_`.
    std::uint32_t mask_;
    std::uint32_t depth_;
    Tick spacing_;
    std::uint32_t oldest_ = 0;
    std::uint32_t end_ = 1;
};

}  // namespace dlavp::dram
