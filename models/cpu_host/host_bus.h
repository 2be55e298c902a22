#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>

#include "dlavp/models/bus/hazard_tracker.h"
#include "dlavp/models/bus/initiator.h"
#include "dlavp/models/cpu_host/control_listener.h"
#include "dlavp/models/cpu_host/debugger.h"
#include "dlavp/models/cpu_host/devices.h"
#include "dlavp/models/cpu_host/hart/hart.h"
#include "dlavp/models/cpu_host/host_clock.h"
#include "dlavp/models/cpu_host/host_parameters.h"

namespace dlavp::cpu_host {

/// A hart with its surroundings: takes its accesses to memory, to its own devices or to the bus, and keeps its time.
class HostBus final : public DebugTarget, private Environment {
public:
    HostBus(const HostParameters& parameters, ControlListener& listener,
            std::function<std::uint32_t()> interrupt_lines);

    bus::Initiator& port() { return port_; }
    HostClock& clock() { return clock_; }
    const Devices& devices() const { return devices_; }
    void report_to(const bus::HazardTracker& hazards) { hazards_ = &hazards; }

    /// Lets the kernel catch up with the host's time.
    void synchronise();
    /// Call whenever other modules have run, since a core may have claimed memory.
    void close_claimed_windows();

    /// While this is on, no store escapes `changes`. It is slow.
    void watch_stores(bool on);
    /// Counts what could make a loop end: a write to a device, a look at the clock, a store of a new value.
    std::uint64_t changes() const { return changes_; }
    /// The hart's instruction count when it last used the control device.
    std::uint64_t last_marker() const { return last_marker_; }

    Hart& hart() override { return hart_; }
    bool peek(std::uint32_t address, std::span<std::uint8_t> bytes) override;
    bool poke(std::uint32_t address, std::span<const std::uint8_t> bytes) override;

private:
    std::optional<std::uint16_t> fetch(std::uint32_t address) override;
    Reached access(DataAccess& access) override;
    void missed(const Cache::Miss& miss) override;
    std::uint64_t read_clock() override;

    bool access_own_device(DataAccess& access);
    bool access_by_transport(DataAccess& access);
    void check_for_race(const DataAccess& access);
    void open_window(const DataAccess& access);
    bus::Time move_line(tlm::tlm_command command, std::uint32_t line);
    void charge_for_polling();
    std::string read_string(std::uint32_t address);

    HostParameters parameters_;
    bus::Initiator port_{"port"};
    bus::Payload payload_;  ///< Making one for each access would allocate.
    Hart hart_{*this};
    HostClock clock_;
    Devices devices_;
    const bus::HazardTracker* hazards_ = nullptr;
    bool watching_stores_ = false;
    std::uint64_t changes_ = 0;
    std::uint64_t last_marker_ = 0;
    bus::Time last_poll_ = bus::never;
};

}  // namespace dlavp::cpu_host
