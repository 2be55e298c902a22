#pragma once

#include <algorithm>
#include <cstdint>

#include "dlavp/models/bus/clock.h"
#include "dlavp/models/cpu_host/hart/hart.h"

namespace dlavp::cpu_host {

/// The host's own time, which runs ahead of the kernel's: the hart's cycles, scaled, plus what it has waited.
class HostClock {
public:
    HostClock(const Hart& hart, bus::Clock clock) : hart_(hart), clock_(clock) {}

    bus::Time now() const { return origin_ + scaled(clock_.time(hart_.cycle() - origin_cycle_)); }
    std::uint64_t cycles() const { return now() / clock_.period; }

    /// What the hart's work is multiplied by: 1 normally, and 0 if it is free.
    void set_cost(double cost) {
        origin_ = now();
        origin_cycle_ = hart_.cycle();
        cost_ = cost;
    }
    bus::Time scaled(bus::Time work) const {
        return cost_ == 1 ? work : static_cast<bus::Time>(static_cast<double>(work) * cost_);
    }

    void wait(bus::Time time) { origin_ += time; }
    void wait_until(bus::Time time) { wait(time - std::min(time, now())); }

    /// How many cycles the hart may run before `time`, up to `most`.
    std::uint64_t cycles_until(bus::Time time, std::uint64_t most) const {
        const auto room = static_cast<double>(time - std::min(time, now()));
        const double cycle = static_cast<double>(clock_.period) * cost_;
        return room >= cycle * static_cast<double>(most) ? most : static_cast<std::uint64_t>(room / cycle);
    }

private:
    const Hart& hart_;
    bus::Clock clock_;
    double cost_ = 1;
    bus::Time origin_ = 0;
    std::uint64_t origin_cycle_ = 0;
};

}  // namespace dlavp::cpu_host
