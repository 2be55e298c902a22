#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/models/bus/hazard_tracker.h"
#include "dlavp/models/bus/interrupt_source.h"
#include "dlavp/models/bus/run_control.h"
#include "dlavp/models/bus/sockets.h"
#include "dlavp/models/cpu_host/debugger.h"
#include "dlavp/models/cpu_host/elf_image.h"
#include "dlavp/models/cpu_host/host_parameters.h"
#include "dlavp/models/cpu_host/profile.h"

namespace dlavp::cpu_host {

/// What the chip sees of its host: an initiator with interrupt inputs, which owns no peripheral. It pauses the kernel
/// when it is told to exit.
class Processor : public sc_core::sc_module {
public:
    /// Lets the processor ask the rest of the chip whether waiting can ever end.
    struct DeadlockProbe {
        std::function<bool()> busy{};  ///< Says whether anything is under way that may interrupt or change a register.
        std::function<std::string()> explain_silence{};
        std::function<std::string()> name_raised_lines{};
    };

    /// It uses blocking transport, debug transport and DMI.
    bus::InitiatorSocket socket{"socket"};

    explicit Processor(const sc_core::sc_module_name& name) : sc_module(name) {}

    // Call these before the simulation starts.
    virtual void connect(const bus::InterruptSource& source) = 0;
    /// The firmware must be in memory by then. It starts with `argument` in a0.
    virtual void boot(const ElfImage& firmware, std::uint64_t argument) = 0;
    virtual void report_to(const bus::HazardTracker& hazards) = 0;
    virtual void watch(DeadlockProbe probe) = 0;
    virtual void attach(Debugger& debugger) = 0;

    /// Meanwhile the processor's own work takes no time, and its cache misses stay off the bus.
    virtual void set_untimed(bool untimed) = 0;

    virtual bus::RunControl& run_control() = 0;
    virtual DebugTarget& debug_target() = 0;

    virtual std::optional<std::uint32_t> exit_status() const = 0;
    virtual std::uint64_t instructions() const = 0;
    virtual std::vector<FunctionCost> profile() const = 0;
    virtual KernelTime kernel_time() const = 0;
    /// Says where the firmware is, as "0x80000124 (main+0x24)".
    virtual std::string position() const = 0;
};

std::unique_ptr<Processor> make_processor(const char* name, const HostParameters& parameters);

}  // namespace dlavp::cpu_host
