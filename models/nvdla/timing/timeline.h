#pragma once

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

namespace dlavp::timing {

/// Cycles, with the fractions that average rates bring.
using Time = double;
/// A time that depends on something which has not happened yet.
inline constexpr Time unknown = std::numeric_limits<Time>::infinity();

using Count = std::int64_t;

/// When each item of a stream passes some point, stored as evenly spaced runs. One stage appends to it as far as it can
/// see, which may be well into the future, and the next stage reads it.
class Timeline {
public:
    /// Items whose time is known.
    Count size() const { return size_; }
    /// The time of the newest item.
    Time last() const { return runs_.back().at(size_ - 1); }
    Time at(Count index) const { return run_of(index).at(index); }
    /// The end of the evenly spaced run that holds `index`.
    Count even_until(Count index) const { return run_of(index).end; }

    void append(Count count, Time first, Time spacing) {
        if (count <= 0) return;
        size_ += count;
        if (!runs_.empty() && continues(runs_.back(), count, first, spacing)) {
            runs_.back().end = size_;
        } else {
            runs_.push_back({size_ - count, size_, first, spacing});
        }
    }

    void append_between(Count count, Time first, Time last) {
        append(count, first, count > 1 ? (last - first) / static_cast<Time>(count - 1) : 0);
    }

    /// Promises not to ask about earlier items, so that memory does not grow with the stream.
    void forget_before(Count index) {
        while (oldest_ + 1 < runs_.size() && runs_[oldest_].end <= index) ++oldest_;
        if (oldest_ < worth_erasing || 2 * oldest_ < runs_.size()) return;
        runs_.erase(runs_.begin(), runs_.begin() + static_cast<std::ptrdiff_t>(oldest_));
        oldest_ = 0;
    }

private:
    struct Run {
        Count begin = 0;
        Count end = 0;
        Time first = 0;
        Time spacing = 0;

        Time at(Count index) const { return first + static_cast<Time>(index - begin) * spacing; }
    };
    static constexpr std::size_t worth_erasing = 64;
    static constexpr Time same_time = 1e-6;

    static bool continues(const Run& run, Count count, Time first, Time spacing) {
        return std::abs(run.at(run.end) - first) < same_time && (count == 1 || spacing == run.spacing);
    }

    const Run& run_of(Count index) const {
        const auto oldest = runs_.begin() + static_cast<std::ptrdiff_t>(oldest_);
        assert(index < size_ && index >= oldest->begin);
        if (index < oldest->end) return *oldest;
        if (index >= runs_.back().begin) return runs_.back();
        return *std::partition_point(oldest, runs_.end(), [&](const Run& run) { return run.end <= index; });
    }

    std::vector<Run> runs_;
    std::size_t oldest_ = 0;
    Count size_ = 0;
};

constexpr Count divide_up(Count value, Count divisor) { return (value + divisor - 1) / divisor; }

}  // namespace dlavp::timing
