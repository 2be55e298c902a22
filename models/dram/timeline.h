#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace dlavp::dram {

/// Cycles of the DRAM's clock, not counting those of refresh.
using Tick = std::int64_t;
inline constexpr Tick no_tick = INT64_MAX;
inline constexpr Tick long_ago = INT64_MIN / 2;

/// The future of something that serves one command at a time. Work may take free cycles that are not adjacent: that
/// stands for the small shifts by which a controller would make room, and wastes none.
///
/// Nearly all work comes behind whatever is there already, so the latest stretch of taken cycles is kept apart.
class Timeline {
public:
    /// Takes the first `length` free cycles from `from` on. Returns the start that an unbroken run with the same end
    /// would have.
    Tick take(Tick from, std::uint32_t length) {
        if (length == 0) return from;
        if (from < latest_.begin) return take_earlier(from, length);
        from = std::max(from, latest_.end);
        extend(from, from + length);
        return from;
    }

    /// Takes the same cycles, but returns the start of an unbroken run with the same middle. This is for the pause
    /// after a command: a controller would shift the neighbour that overlaps it less.
    Tick take_middle(Tick from, std::uint32_t length) {
        if (from >= latest_.begin) return take(from, length);
        const Tick start = take(from, length - length / 2);
        take(start + length - length / 2, length / 2);
        return start;
    }

    /// Takes those cycles from `from` to before `end` that are free.
    void mark(Tick from, Tick end) {
        if (end <= from) return;
        if (from < latest_.begin) return mark_earlier(from, end);
        if (end > latest_.end) extend(from, end);
    }

    Tick first_free(Tick from) const {
        if (from >= latest_.begin) return std::max(from, latest_.end);
        const std::size_t next = first_ending_after(from);
        return next != earlier_.size() && earlier_[next].begin <= from ? earlier_[next].end : from;
    }

    /// Gives `no_tick` if nothing is taken from `from` on.
    Tick first_taken(Tick from) const {
        if (from >= latest_.begin) return from < latest_.end ? from : no_tick;
        const std::size_t next = first_ending_after(from);
        return std::max(from, next != earlier_.size() ? earlier_[next].begin : latest_.begin);
    }

    /// Nothing will be taken before `tick` any more.
    void forget_before(Tick tick);

private:
    struct Taken {
        Tick begin = long_ago;
        Tick end = long_ago;
    };

    void extend(Tick from, Tick end) {
        if (from > latest_.end) {
            earlier_.push_back(latest_);
            latest_.begin = from;
        }
        latest_.end = end;
    }

    /// Searches outwards from the last answer, since one chunk's accesses move forward in small steps.
    std::size_t first_ending_after(Tick tick) const {
        const std::size_t size = earlier_.size();
        if (size == 0 || earlier_.back().end <= tick) return size;
        std::size_t index = std::min(hint_, size - 1);
        while (earlier_[index].end <= tick) ++index;
        while (index != 0 && earlier_[index - 1].end > tick) --index;
        return hint_ = index;
    }

    Tick take_earlier(Tick from, std::uint32_t length);
    void mark_earlier(Tick from, Tick end);

    Taken latest_;
    std::vector<Taken> earlier_;  ///< In order, with free cycles between any two and before the latest.
    mutable std::size_t hint_ = 0;
};

}  // namespace dlavp::dram
