#pragma once

#include <array>

#include "dlavp/models/nvdla/timing/report.h"
#include "dlavp/models/nvdla/timing/timeline.h"

namespace dlavp::timing {

/// The clock of one stage. It moves only by work or by a stall with a cause, so the two always add up.
class StallCounter {
public:
    explicit StallCounter(Time start) : start_(start), now_(start) {}

    Time now() const { return now_; }

    void work(Time cycles) {
        work_ += cycles;
        now_ += cycles;
    }
    void stall(Stall cause, Time cycles) {
        stalls_[static_cast<std::size_t>(cause)] += cycles;
        now_ += cycles;
    }
    void wait_until(Time time, Stall cause) {
        if (time > now_) stall(cause, time - now_);
    }

    /// Shares out the waits for CACC among what the engine behind it spent its time on. `backed_up` is the part of that
    /// engine's work by which it was slower than CACC.
    void explain_drain(const StallCounter& engine, Time backed_up, Stall back_pressure);
    /// Sets `start`, `end`, `work` and `stalls`, in whole cycles.
    void close(LayerReport& report) const;

private:
    Time start_;
    Time now_;
    Time work_ = 0;
    std::array<Time, stall_count> stalls_{};
};

/// The first cycle that is not before `time`, rounding errors aside.
inline Cycles whole_cycles(Time time) { return static_cast<Cycles>(std::ceil(time - 1e-4)); }

}  // namespace dlavp::timing
