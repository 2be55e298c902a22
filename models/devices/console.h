#pragma once

#include "dlavp/models/devices/register_device.h"

namespace dlavp::devices {

/// Prints the low byte of each write.
class Console final : public RegisterDevice {
public:
    Console(const sc_core::sc_module_name& name, Chip& chip) : RegisterDevice(name), chip_(chip) {}

    Ports ports() override { return {.registers = &registers, .core_local = true}; }
    bool busy() const override { return false; }

private:
    std::optional<std::uint32_t> read(std::uint64_t /*offset*/) const override { return std::nullopt; }
    bool write(std::uint64_t offset, std::uint32_t value) override;
    void synchronise(bus::Payload& /*payload*/, sc_core::sc_time& /*delay*/) override {}
    /// Printing a char is the one narrow access that firmware is likely to make.
    bool allows_length(unsigned bytes) const override { return bytes >= 1 && bytes <= sizeof(std::uint32_t); }

    Chip& chip_;
};

}  // namespace dlavp::devices
