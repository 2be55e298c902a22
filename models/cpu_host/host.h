#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/models/bus/hazard_tracker.h"
#include "dlavp/models/bus/sockets.h"
#include "dlavp/models/cpu_host/control_listener.h"
#include "dlavp/models/cpu_host/debugger.h"
#include "dlavp/models/cpu_host/elf_image.h"
#include "dlavp/models/cpu_host/host_parameters.h"
#include "dlavp/models/cpu_host/profile.h"

namespace dlavp::cpu_host {

class HostBus;

/// A RISC-V processor with its timer, interrupt controller, console and control device. It runs ahead of the kernel,
/// but never past the kernel's next event, so decoupling costs no accuracy. When its firmware exits it pauses the
/// kernel.
class Host final : public sc_core::sc_module {
public:
    /// Lets the host find deadlocks.
    struct Surroundings {
        std::function<bool()> busy{};  ///< Whether anything is under way that may interrupt or change a register.
        std::function<std::string()> explain_silence{};
    };

    /// Blocking transport and DMI.
    bus::InitiatorSocket socket{"socket"};
    /// The n-th signal that is bound is line n of the interrupt controller.
    sc_core::sc_port<sc_core::sc_signal_in_if<bool>, 32, sc_core::SC_ZERO_OR_MORE_BOUND> interrupts{"interrupts"};

    Host(const sc_core::sc_module_name& name, const HostParameters& parameters, ControlListener& listener);
    ~Host() override;

    // Before the simulation starts:
    /// The firmware must be in memory by then. It starts with `argument` in a0.
    void boot(const ElfImage& firmware, std::uint32_t argument);
    void report_to(const bus::HazardTracker& hazards);
    void watch(Surroundings surroundings) { surroundings_ = std::move(surroundings); }
    void attach(Debugger& debugger);

    /// Lets the debugger see a fault that arose in another module.
    void show_fault(const std::string& message);

    std::optional<std::uint32_t> exit_status() const;
    std::uint64_t instructions() const;
    const std::string& console() const;
    std::vector<FunctionCost> profile() const;
    /// Where the firmware is, as "0x80000124 (main+0x24)".
    std::string position() const;

private:
    void run();
    void execute(std::uint64_t cycles);
    bus::Time horizon() const;
    bus::Time timer_deadline() const;
    void sleep();
    bool nothing_can_happen();
    void check_for_endless_loop();
    [[noreturn]] void report_deadlock(const std::string& what) const;
    std::uint32_t interrupt_lines() const;

    HostParameters parameters_;
    std::unique_ptr<HostBus> bus_;
    ElfImage firmware_;                                         ///< Without its segments.
    std::vector<const sc_core::sc_signal_in_if<bool>*> lines_;  ///< Quicker than through the port.
    Surroundings surroundings_;
    Debugger* debugger_ = nullptr;
    bool was_idle_ = false;
    std::uint64_t traps_ = 0;
};

}  // namespace dlavp::cpu_host
