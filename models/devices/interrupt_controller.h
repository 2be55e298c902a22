#pragma once

#include "dlavp/models/devices/register_device.h"

namespace dlavp::devices {

/// Raises the host's external interrupt while any enabled line of the chip is high.
class InterruptController final : public RegisterDevice, public bus::InterruptSource {
public:
    InterruptController(const sc_core::sc_module_name& name, Chip& chip)
        : RegisterDevice(name), lines_(chip.interrupt_lines()) {}

    Ports ports() override { return {.registers = &registers, .core_local = true, .processor_interrupts = {this}}; }
    bool busy() const override { return false; }

    bus::InterruptInput input() const override { return bus::InterruptInput::external; }
    bool is_raised(bus::Time /*at*/) const override { return levels(enabled_) != 0; }
    void add_events(sc_core::sc_event_or_list& events) const override;

private:
    std::optional<std::uint32_t> read(std::uint64_t offset) const override;
    bool write(std::uint64_t offset, std::uint32_t value) override;
    void synchronise(bus::Payload& payload, sc_core::sc_time& delay) override;
    /// Returns those of the given lines that are high.
    std::uint32_t levels(std::uint32_t wanted) const;

    const InterruptLines& lines_;
    std::uint32_t enabled_ = 0;
};

}  // namespace dlavp::devices
