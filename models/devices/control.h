#pragma once

#include "dlavp/models/devices/register_device.h"

namespace dlavp::devices {

/// Takes the firmware's markers, requests and exit status to the platform.
class Control final : public RegisterDevice {
public:
    Control(const sc_core::sc_module_name& name, Chip& chip)
        : RegisterDevice(name), host_(chip.host()), listener_(chip.listener()) {}

    Ports ports() override { return {.registers = &registers, .core_local = true}; }
    bool busy() const override { return false; }

private:
    std::optional<std::uint32_t> read(std::uint64_t offset) const override;
    bool write(std::uint64_t offset, std::uint32_t value) override;
    void synchronise(bus::Payload& payload, sc_core::sc_time& delay) override;

    bus::RunControl& host_;
    ControlListener& listener_;
    ControlListener::Arguments arguments_{};
    std::uint32_t result_ = 0;
};

}  // namespace dlavp::devices
