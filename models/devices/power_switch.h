#pragma once

#include "dlavp/models/devices/register_device.h"

namespace dlavp::devices {

/// SiFive's test device, through which SBI firmware powers off and resets. The upper half of a failure is its status.
class PowerSwitch final : public RegisterDevice {
public:
    enum Command : std::uint32_t { fail = 0x3333, pass = 0x5555, restart = 0x7777 };

    PowerSwitch(const sc_core::sc_module_name& name, Chip& chip) : RegisterDevice(name), host_(chip.host()) {}

    Ports ports() override { return {.registers = &registers, .core_local = true}; }
    bool busy() const override { return false; }

private:
    std::optional<std::uint32_t> read(std::uint64_t /*offset*/) const override { return 0; }
    bool write(std::uint64_t offset, std::uint32_t value) override;
    bool allows_length(unsigned bytes) const override { return bytes == 2 || bytes == 4; }

    bus::RunControl& host_;
};

}  // namespace dlavp::devices
