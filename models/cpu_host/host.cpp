#include "dlavp/models/cpu_host/host.h"

#include <algorithm>
#include <utility>

#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/cpu_host/host_bus.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::cpu_host {
namespace {

constexpr bus::Time longest_lead = 20'000 * bus::nanosecond;
constexpr std::uint64_t longest_turn = 1 << 16;  ///< In cycles.
constexpr std::uint64_t turns_between_checks = 128;
constexpr bus::Time sleep_between_checks = 100'000 * bus::nanosecond;
/// A timer that is set further ahead counts as switched off.
constexpr bus::Time longest_sleep = 1000 * bus::second;
constexpr unsigned return_address_register = 1;
constexpr unsigned argument_register = 10;

std::string describe(const Hart::Exception& exception) {
    switch (exception.cause) {
        case Cause::fetch_fault:
            return fmt::format("instruction access fault: no memory at {:#x}", exception.value);
        case Cause::load_fault:
            return fmt::format("load access fault: a bus error at {:#x}", exception.value);
        case Cause::store_fault:
            return fmt::format("store access fault: a bus error at {:#x}", exception.value);
        case Cause::breakpoint:
            return "breakpoint (ebreak)";
        case Cause::environment_call:
            return "environment call (ecall) with no handler in mtvec";
        default:
            return "illegal instruction: the host runs RV32IMC in machine mode";
    }
}

}  // namespace

Host::Host(const sc_core::sc_module_name& name, const HostParameters& parameters, ControlListener& listener)
    : sc_module(name),
      parameters_(parameters),
      bus_(std::make_unique<HostBus>(parameters, listener, [this] { return interrupt_lines(); })) {
    bus_->port().socket.bind(socket);
    bus::spawn_thread([this] { run(); });
}

Host::~Host() = default;

void Host::boot(const ElfImage& firmware, std::uint32_t argument) {
    firmware_ = {.name = firmware.name, .entry = firmware.entry, .symbols = firmware.symbols};
    bus_->hart().registers().pc = firmware.entry;
    bus_->hart().registers().x[argument_register] = argument;
}

void Host::report_to(const bus::HazardTracker& hazards) { bus_->report_to(hazards); }

void Host::attach(Debugger& debugger) {
    debugger_ = &debugger;
    bus_->hart().blocks().set_longest_block(1);
}

void Host::show_fault(const std::string& message) {
    if (debugger_ != nullptr) debugger_->faulted(*bus_, message);
}

std::optional<std::uint32_t> Host::exit_status() const { return bus_->devices().exit_status(); }
std::uint64_t Host::instructions() const { return bus_->hart().instructions(); }
const std::string& Host::console() const { return bus_->devices().console(); }
std::vector<FunctionCost> Host::profile() const { return by_function(bus_->hart().blocks().costs(), firmware_); }
std::string Host::position() const { return firmware_.describe(bus_->hart().registers().pc); }

void Host::run() {
    Hart& hart = bus_->hart();
    HostClock& clock = bus_->clock();
    for (int line = 0; line < interrupts.size(); ++line) lines_.push_back(interrupts[line]);
    for (std::uint64_t turn = 1; !exit_status(); ++turn) {
        bus::Time limit = horizon();
        if (clock.now() >= limit) {
            bus_->synchronise();
            limit = horizon();
        }
        hart.signal_interrupts(bus_->devices().pending(clock.cycles()));
        if (hart.asleep()) {
            sleep();
        } else if (debugger_ != nullptr) {
            debugger_->before_instruction(*bus_);
            execute(0);
        } else if (turn % turns_between_checks == 0) {
            check_for_endless_loop();
        } else {
            execute(clock.cycles_until(std::min(limit, timer_deadline()), longest_turn));
        }
    }
    if (debugger_ != nullptr) debugger_->exited(exit_status().value_or(0));
    sc_core::sc_pause();
}

void Host::execute(std::uint64_t cycles) {
    Hart& hart = bus_->hart();
    const std::optional<Hart::Exception> exception = hart.run(cycles);
    if (exit_status()) return;
    if (const auto& complaint = bus_->devices().complaint()) throw SimulationFault("firmware fault: " + *complaint);
    if (hart.instructions() - bus_->last_marker() + traps_ > parameters_.instruction_limit) {
        throw InstructionLimitReached(
            fmt::format("runaway firmware: it is at {} after {} instructions without a marker; if "
                        "that is meant, raise platform.host.instruction_limit",
                        position(), with_commas(parameters_.instruction_limit)));
    }
    if (!exception) return;
    if (exception->cause == Cause::breakpoint && debugger_ != nullptr && debugger_->breakpoint_instruction(*bus_))
        return;
    const bool handled = parameters_.handles_exceptions || exception->cause == Cause::environment_call;
    if (!handled || !hart.machine().has_handler()) {
        throw SimulationFault(fmt::format("trap at {}: {}; the return address is {}", position(), describe(*exception),
                                          firmware_.describe(hart.registers().x[return_address_register])));
    }
    // A handler that traps at once retires nothing, and would otherwise never count as runaway.
    ++traps_;
    hart.take(*exception);
}

bus::Time Host::horizon() const {
    const bus::Time quiet = bus::from_sc_time(sc_core::sc_time_to_pending_activity());
    return bus::now() + std::min(quiet, longest_lead);
}

bus::Time Host::timer_deadline() const {
    const std::uint64_t compare = bus_->devices().timer_compare();
    if (compare == UINT64_MAX) return bus::never;
    const std::uint64_t cycle = bus_->clock().cycles();
    const bool armed = (bus_->hart().machine().enabled() & timer_interrupt_bit) != 0 && compare > cycle &&
                       compare - cycle < longest_sleep / parameters_.clock.period;
    return armed ? parameters_.clock.time(compare) : bus::never;
}

void Host::sleep() {
    Hart& hart = bus_->hart();
    HostClock& clock = bus_->clock();
    if (parameters_.ideal) clock.wait(parameters_.ideal_sleep_entry);
    bus_->synchronise();
    sc_core::sc_event_or_list changes;
    for (const auto* line : lines_) changes |= line->value_changed_event();
    const bool has_lines = !lines_.empty();
    was_idle_ = false;
    while (true) {
        hart.signal_interrupts(bus_->devices().pending(clock.cycles()));
        if (!hart.asleep()) return bus_->close_claimed_windows();
        const bus::Time deadline = timer_deadline();
        if (deadline == bus::never && !surroundings_.busy && has_lines) {
            sc_core::wait(changes);
        } else {
            if (nothing_can_happen()) report_deadlock("waits for an interrupt");
            const auto timeout =
                bus::delay_until(deadline != bus::never ? deadline : bus::now() + sleep_between_checks);
            has_lines ? sc_core::wait(timeout, changes) : sc_core::wait(timeout);
        }
        clock.wait_until(bus::now());
        if (bus::now() > longest_simulation) {
            throw SimulationFault(fmt::format("runaway firmware: it sleeps at {} after {} simulated seconds, the limit",
                                              position(), with_commas(longest_simulation / bus::second)));
        }
    }
}

bool Host::nothing_can_happen() {
    const bool busy = surroundings_.busy ? surroundings_.busy() : sc_core::sc_pending_activity();
    // Asking twice gives an interrupt that is on its way the time to arrive.
    const bool idle = !busy && timer_deadline() == bus::never;
    return std::exchange(was_idle_, idle) && idle;
}

void Host::check_for_endless_loop() {
    constexpr unsigned longest_loop = 256;  // in blocks
    if (!nothing_can_happen()) return;
    Hart& hart = bus_->hart();
    const std::uint64_t changes = bus_->changes();
    // The loop may have to come round once before its registers repeat.
    Hart::Registers first;
    bus_->watch_stores(true);
    for (unsigned block = 0; block < 2 * longest_loop && bus_->changes() == changes && !hart.asleep(); ++block) {
        if (block > longest_loop && hart.registers() == first) report_deadlock("is in a loop that cannot end");
        if (block == longest_loop) first = hart.registers();
        execute(0);
        if (hart.machine().interrupt()) break;
    }
    bus_->watch_stores(false);
}

void Host::report_deadlock(const std::string& what) const {
    std::string message =
        fmt::format("deadlock: the firmware {} at {}, and nothing else is under way", what, position());
    const bool listens =
        (bus_->hart().machine().enabled() & external_interrupt_bit) != 0 && bus_->devices().enabled_lines() != 0;
    if (bus_->hart().asleep() && !listens) {
        message += "\n  no interrupt line is enabled: set DLAVP_INTERRUPT_ENABLE and mie.MEIE";
    }
    throw SimulationFault(message + (surroundings_.explain_silence ? surroundings_.explain_silence() : ""));
}

std::uint32_t Host::interrupt_lines() const {
    std::uint32_t lines = 0;
    for (std::size_t line = 0; line < lines_.size(); ++line) lines |= (lines_[line]->read() ? 1U : 0U) << line;
    return lines;
}

}  // namespace dlavp::cpu_host
