#pragma once

#include "dlavp/models/bus/clock.h"

namespace sc_core {
class sc_event_or_list;
}

namespace dlavp::bus {

enum class InterruptInput { timer, external, software, supervisor_external };

/// Drives one of a processor's interrupt inputs. It is no signal, because the processor runs ahead of the kernel and
/// needs the level at its own time.
class InterruptSource {
public:
    virtual InterruptInput input() const = 0;
    virtual bool is_raised(Time at) const = 0;
    /// Returns when the passing of time alone will raise it.
    virtual Time rises_at() const { return never; }
    /// Adds the events that may raise it while the processor sleeps.
    virtual void add_events(sc_core::sc_event_or_list& /*events*/) const {}

protected:
    ~InterruptSource() = default;
};

}  // namespace dlavp::bus
