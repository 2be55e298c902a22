#pragma once

#include <algorithm>

#include "dlavp/models/bus/clock.h"
#include "dlavp/models/dram/dram_spec.h"
#include "dlavp/models/dram/timeline.h"

namespace dlavp::dram {

/// Converts between time and ticks. Each refresh interval ends with a time in which no request is served. Ticks stand
/// still meanwhile, so that nothing else has to know.
class DramClock {
public:
    explicit DramClock(const DramSpec& spec)
        : period_(scaled(2'000'000 * std::uint64_t{spec.clock_ratio}, spec.data_rate, period_bits)),
          rate_(scaled(spec.data_rate, 2'000'000 * std::uint64_t{spec.clock_ratio}, 64) - 2),
          interval_(spec.refresh_interval()),
          usable_(interval_ - spec.refresh_length()) {}

    bus::Time duration(Tick cycles) const {
        return static_cast<bus::Time>(Wide{static_cast<std::uint64_t>(cycles)} * period_ >> period_bits);
    }

    /// Counts the cycles that begin within a duration, apart from the first.
    Tick cycles(bus::Time duration) const { return static_cast<Tick>(Wide{duration} * rate_ >> 64); }

    /// The first tick at or after `time`.
    Tick tick(bus::Time time) {
        const Tick cycle = time == 0 ? 0 : cycles(time) + 1;
        if (outside(cycle - number_ * interval_, interval_)) number_ = cycle / interval_;
        return number_ * usable_ + std::min(cycle - number_ * interval_, usable_);
    }

    bus::Time time(Tick tick) {
        seek(tick);
        return duration(tick + number_ * (interval_ - usable_));
    }

    /// Rows that were last used before this have been closed by `tick`.
    Tick last_refresh(Tick tick) {
        seek(tick);
        return usable_ == interval_ ? 0 : number_ * usable_;
    }

    /// When the next refresh after `time` begins.
    bus::Time next_refresh(bus::Time time) {
        seek(tick(time));
        return usable_ == interval_ ? bus::never : duration(number_ * interval_ + usable_);
    }

private:
    // Fixed point is quicker than floating point here. The period is rounded up and the rate down.
    using Wide = __uint128_t;
    static constexpr int period_bits = 44;
    static std::uint64_t scaled(std::uint64_t dividend, std::uint64_t divisor, int bits) {
        return static_cast<std::uint64_t>((Wide{dividend} << bits) / divisor) + 1;
    }

    static bool outside(Tick offset, Tick length) { return offset < 0 || offset >= length; }
    void seek(Tick tick) {
        if (outside(tick - number_ * usable_, usable_)) number_ = tick / usable_;
    }

    std::uint64_t period_;
    std::uint64_t rate_;
    Tick interval_;
    Tick usable_;
    Tick number_ = 0;  ///< Of the interval last asked about, which saves a division nearly every time.
};

}  // namespace dlavp::dram
