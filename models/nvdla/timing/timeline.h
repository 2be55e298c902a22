#pragma once

#include <algorithm>
#include <cassert>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

#include "dlavp/models/nvdla/arch/layout.h"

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
    Time last() const { return newest_.at(size_ - 1); }
    [[gnu::always_inline]] Time at(Count index) const { return run_of(index).at(index); }
    /// The end of the evenly spaced run that holds `index`.
    Count even_until(Count index) const { return run_of(index).end; }

    /// Items that have passed by `time`, and all that are forgotten.
    Count count_until(Time time) const {
        const auto within = [&](const Run& run) {
            if (time < run.first) return run.begin;
            if (run.at(run.end - 1) <= time) return run.end;
            return run.begin + 1 + static_cast<Count>((time - run.first) / run.spacing);
        };
        if (size_ == 0) return 0;
        const auto run = std::partition_point(runs_.begin() + static_cast<std::ptrdiff_t>(oldest_), runs_.end(),
                                              [&](const Run& each) { return each.at(each.end - 1) <= time; });
        return within(run == runs_.end() ? newest_ : *run);
    }

    [[gnu::always_inline]] void append(Count count, Time first, Time spacing) {
        if (count <= 0) return;
        if (size_ == 0 || !continues(newest_, count, first, spacing)) {
            if (size_ != 0) keep(newest_);
            newest_ = {size_, size_, first, spacing};
        }
        newest_.end = size_ += count;
    }

    void append_between(Count count, Time first, Time last) {
        append(count, first, count > 1 ? (last - first) / static_cast<Time>(count - 1) : 0);
    }

    /// Promises not to ask about earlier items, so that memory does not grow with the stream.
    void forget_before(Count index) {
        while (oldest_ < runs_.size() && runs_[oldest_].end <= index) ++oldest_;
        if (oldest_ < worth_erasing || 2 * oldest_ < runs_.size()) return;
        runs_.erase(runs_.begin(), runs_.begin() + static_cast<std::ptrdiff_t>(oldest_));
        oldest_ = found_ = 0;
    }

private:
    struct Run {
        Count begin = 0;
        Count end = 0;
        Time first = 0;
        Time spacing = 0;

        Time at(Count index) const { return first + static_cast<Time>(index - begin) * spacing; }
    };
    static constexpr std::size_t first_runs = 32;
    static constexpr std::size_t worth_erasing = 64;
    static constexpr Time same_time = 1e-6;

    static bool continues(const Run& run, Count count, Time first, Time spacing) {
        return std::abs(run.at(run.end) - first) < same_time && (count == 1 || spacing == run.spacing);
    }

    void keep(const Run& run) {
        if (runs_.empty()) runs_.reserve(first_runs);
        runs_.push_back(run);
    }

    [[gnu::always_inline]] const Run& run_of(Count index) const {
        if (index >= newest_.begin && index < size_) return newest_;
        return older_run_of(index);
    }

    /// Stages ask about items in order, so the run is nearly always the one that was last found, or the next.
    const Run& older_run_of(Count index) const {
        assert(index < size_ && oldest_ < runs_.size() && index >= runs_[oldest_].begin);
        if (index < runs_[oldest_].end) return runs_[oldest_];
        if (index >= runs_[found_].begin && (index < runs_[found_].end || index < runs_[++found_].end)) {
            return runs_[found_];
        }
        const auto run = std::partition_point(runs_.begin() + static_cast<std::ptrdiff_t>(oldest_), runs_.end(),
                                              [&](const Run& each) { return each.end <= index; });
        found_ = static_cast<std::size_t>(run - runs_.begin());
        return *run;
    }

    std::vector<Run> runs_;  ///< The newest is kept apart.
    Run newest_{};
    mutable std::size_t found_ = 0;
    std::size_t oldest_ = 0;
    Count size_ = 0;
};

using arch::divide_up;

}  // namespace dlavp::timing
