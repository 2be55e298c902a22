#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dlavp/models/bus/interrupt_source.h"
#include "dlavp/models/bus/run_control.h"
#include "dlavp/models/bus/sockets.h"
#include "dlavp/models/devices/control_listener.h"

// The whole contract between the chip and a peripheral, built in or a user's. It is all inline or virtual, so a
// user's library needs no symbol of the program that loads it.
namespace dlavp::devices {

/// Raise this with any change to the layout of a type in this file, or in those that it includes.
inline constexpr std::uint32_t interface_version = 1;

using InterruptLines = sc_core::sc_vector<sc_core::sc_signal<bool>>;

/// What the chip offers a device. It lives as long as the device does.
class Chip {
public:
    /// These read the device's `parameters`. Ask in the constructor: one that is given but not asked for is refused.
    virtual std::uint64_t integer(const std::string& name, std::uint64_t fallback, std::uint64_t least,
                                  std::uint64_t most) = 0;
    virtual std::string text(const std::string& name, const std::string& fallback) = 0;

    /// This is the NVDLA's clock, which reported cycles count.
    virtual bus::Clock clock() const = 0;
    virtual bus::Clock host_clock() const = 0;
    virtual const InterruptLines& interrupt_lines() const = 0;
    virtual bus::RunControl& host() = 0;
    virtual ControlListener& listener() = 0;

    /// Adds to the console's text.
    virtual void print(char letter) = 0;
    /// Ends the run with exit status 3, by throwing.
    virtual void fault(const std::string& why) = 0;

protected:
    ~Chip() = default;
};

/// What the chip is to bind. Any of them may be left out.
struct Ports {
    bus::TargetSocket* registers = nullptr;  ///< They are addressed from zero.
    std::uint64_t register_bytes = 0x1000;
    sc_core::sc_out<bool>* interrupt = nullptr;   ///< It is a level.
    bus::AnyInitiatorSocket* dma = nullptr;       ///< It sees the memories at the host's addresses.
    bus::AnyInitiatorSocket* card_dma = nullptr;  ///< It sees them as the cores do, which differs only with a link.
    bool core_local = false;  ///< The registers sit beside the processor, and are reached in no time.
    std::vector<const bus::InterruptSource*> processor_interrupts{};
};

class Device : public sc_core::sc_module {
public:
    explicit Device(const sc_core::sc_module_name& name) : sc_module(name) {}

    virtual Ports ports() = 0;
    /// Says whether work is under way that will end in an interrupt or change a register. Firmware that waits while
    /// nothing is busy is reported as a deadlock.
    virtual bool busy() const = 0;
};

struct DeviceType {
    std::uint32_t version = interface_version;  ///< This comes first in every version.
    std::uint32_t systemc_version = SC_VERSION_MAJOR << 16 | SC_VERSION_MINOR << 8 | SC_VERSION_PATCH;
    sc_core::sc_simcontext* (*kernel)() = nullptr;
    Device* (*make)(const char* name, Chip& chip) = nullptr;
};

}  // namespace dlavp::devices

/// Registers `Class`, which is made from a module's name and a Chip&, as the device type `type`.
#define DLAVP_DEVICE(type, Class)                                                                    \
    extern "C" [[gnu::visibility("default")]] const dlavp::devices::DeviceType dlavp_device_##type { \
        .kernel = [] { return sc_core::sc_get_curr_simcontext(); },                                  \
        .make = [](const char* name, dlavp::devices::Chip& chip) -> dlavp::devices::Device* {        \
            return new Class(name, chip);                                                            \
        }                                                                                            \
    }
