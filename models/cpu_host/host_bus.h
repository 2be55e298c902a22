#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "dlavp/models/bus/extensions.h"
#include "dlavp/models/bus/hazard_tracker.h"
#include "dlavp/models/bus/initiator.h"
#include "dlavp/models/cpu_host/debugger.h"
#include "dlavp/models/cpu_host/hart/hart.h"
#include "dlavp/models/cpu_host/host_clock.h"
#include "dlavp/models/cpu_host/host_parameters.h"

namespace dlavp::cpu_host {

/// A hart's bus interface: it takes the hart's accesses to memory or to the bus, and keeps its time.
class HostBus final : public DebugTarget, private Environment {
public:
    explicit HostBus(const HostParameters& parameters);

    Hart& hart() { return hart_; }
    bus::Initiator& port() { return port_; }
    HostClock& clock() { return clock_; }
    void report_to(const bus::HazardTracker& hazards) { hazards_ = &hazards; }

    /// An ideal host is always untimed.
    void set_untimed(bool untimed);

    /// Lets the kernel catch up with the host's time.
    void synchronise();
    /// Call whenever other modules have run, since a core may have claimed memory.
    void close_claimed_windows();

    /// While this is on, no store escapes `changes`. It is slow.
    void watch_stores(bool on);
    /// Counts what could make a loop end: a write to a device, a look at the clock, a store of a new value.
    std::uint64_t changes() const { return changes_; }

    Isa isa() const override { return parameters_.isa; }
    std::uint64_t read_register(unsigned number) override;
    void write_register(unsigned number, std::uint64_t value) override;
    std::uint64_t read_csr(unsigned number) override;
    void write_csr(unsigned number, std::uint64_t value) override { hart_.write_csr(number, value, {}); }
    std::optional<Access> next_access() override;
    bool peek(std::uint64_t address, std::span<std::uint8_t> bytes) override;
    bool poke(std::uint64_t address, std::span<const std::uint8_t> bytes) override;
    bool peek_physical(std::uint64_t address, std::span<std::uint8_t> bytes) override;

private:
    std::optional<std::uint16_t> fetch(std::uint64_t address) override;
    std::uint8_t* memory(std::uint64_t address, unsigned bytes) override { return port_.direct(address, bytes, true); }
    Reached access(DataAccess& access) override;
    void missed(const Cache::Miss& miss) override;
    std::uint64_t read_clock() override;

    bool access_device(DataAccess& access);
    bool access_by_transport(DataAccess& access);
    void check_for_race(const DataAccess& access);
    void open_window(const DataAccess& access);
    bus::Time move_line(tlm::tlm_command command, std::uint64_t line);
    void charge_for_polling();

    HostParameters parameters_;
    bus::Initiator port_{"port"};
    bus::Payload payload_;  ///< Making one for each access would allocate.
    Hart hart_{*this, parameters_.isa};
    HostClock clock_;
    bus::ProcessorExtension processor_;
    const bus::HazardTracker* hazards_ = nullptr;
    bool untimed_ = false;
    bool watching_stores_ = false;
    std::uint64_t changes_ = 0;
};

}  // namespace dlavp::cpu_host
