#pragma once

#include <functional>

namespace sc_core {
class sc_event;
}

// SystemC turns an exception that leaves a process into a report, and loses its type. These carry it across.
namespace dlavp::bus {

/// Wrap the body of every process in this. Exceptions still propagate, for platforms that call sc_start themselves.
void guarded(const std::function<void()>& body);

/// Makes a guarded process in the module under construction: a thread, or a method that runs at each `trigger`.
void spawn_thread(std::function<void()> body);
void spawn_method(const sc_core::sc_event& trigger, std::function<void()> body);

/// Runs the kernel until it is paused or has nothing left to do. Throws what a guarded process threw.
void simulate();

}  // namespace dlavp::bus
