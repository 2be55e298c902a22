#pragma once

#include "dlavp/models/devices/register_device.h"

namespace dlavp::devices {

/// Counts the host's cycles, and raises its timer interrupt from a given count on. It works at the host's own time, so
/// it needs no event and never waits for the kernel.
class Timer final : public RegisterDevice, public bus::InterruptSource {
public:
    Timer(const sc_core::sc_module_name& name, Chip& chip) : RegisterDevice(name), clock_(chip.host_clock()) {}

    Ports ports() override { return {.registers = &registers, .core_local = true, .processor_interrupts = {this}}; }
    bool busy() const override { return false; }

    bus::InterruptInput input() const override { return bus::InterruptInput::timer; }
    bool is_raised(bus::Time at) const override { return at >= alarm_; }
    bus::Time rises_at() const override { return alarm_; }

private:
    std::optional<std::uint32_t> read(std::uint64_t offset) const override;
    bool write(std::uint64_t offset, std::uint32_t value) override;
    void synchronise(bus::Payload& payload, sc_core::sc_time& delay) override;

    bus::Clock clock_;
    std::uint64_t compare_ = UINT64_MAX;
    bus::Time alarm_ = bus::never;
};

}  // namespace dlavp::devices
