#pragma once

#include <systemc>

#include "dlavp/models/bus/clock.h"

namespace dlavp::bus {

/// One, unless the platform that we are part of has chosen a finer resolution than SystemC's default.
inline std::uint64_t kernel_ticks_per_picosecond() {
    static const std::uint64_t ticks = sc_core::sc_time(1, sc_core::SC_PS).value();
    sc_assert(ticks != 0 && "the time resolution must be 1 ps or finer");
    return ticks;
}

inline sc_core::sc_time to_sc_time(Time time) {
    return sc_core::sc_time::from_value(time * kernel_ticks_per_picosecond());
}

inline Time from_sc_time(const sc_core::sc_time& time) {
    const std::uint64_t ticks = kernel_ticks_per_picosecond();
    return ticks == 1 ? time.value() : time.value() / ticks;
}

inline Time now() { return from_sc_time(sc_core::sc_get_curr_simcontext()->time_stamp()); }

/// The delay from now to `time`, or zero if that has passed.
inline sc_core::sc_time delay_until(Time time) {
    const Time present = now();
    return to_sc_time(time > present ? time - present : 0);
}

}  // namespace dlavp::bus
