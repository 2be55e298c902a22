#include "dlavp/models/bus/faults.h"

#include <exception>
#include <systemc>

namespace dlavp::bus {
namespace {

std::exception_ptr& first_fault() {
    static std::exception_ptr fault;
    return fault;
}

}  // namespace

void guarded(const std::function<void()>& body) {
    try {
        body();
    } catch (const sc_core::sc_unwind_exception&) {
        throw;
    } catch (...) {
        if (!first_fault()) first_fault() = std::current_exception();
        throw;
    }
}

void spawn_thread(std::function<void()> body) {
    // The default of 256 KiB is too little for the callbacks that run on it, such as an image decoder.
    constexpr int stack_bytes = 4 << 20;
    sc_core::sc_spawn_options options;
    options.set_stack_size(stack_bytes);
    sc_core::sc_spawn([body = std::move(body)] { guarded(body); }, nullptr, &options);
}

void spawn_method(const sc_core::sc_event& trigger, std::function<void()> body) {
    sc_core::sc_spawn_options options;
    options.spawn_method();
    options.dont_initialize();
    options.set_sensitivity(&trigger);
    sc_core::sc_spawn([body = std::move(body)] { guarded(body); }, nullptr, &options);
}

void simulate() {
    try {
        sc_core::sc_start();
    } catch (const sc_core::sc_report&) {
        if (!first_fault()) throw;
    }
    if (first_fault()) std::rethrow_exception(first_fault());
}

}  // namespace dlavp::bus
