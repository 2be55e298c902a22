#pragma once

#include <array>
#include <deque>

#include "dlavp/models/devices/register_device.h"

namespace dlavp::devices {

/// A 16550 whose registers lie four bytes apart. It sends in no time, whatever its divisor, and loses no input.
class Uart final : public RegisterDevice {
public:
    enum Register : std::uint64_t { data = 0, ier = 4, iir_fcr = 8, lcr = 12, mcr = 16, lsr = 20, msr = 24, scr = 28 };

    sc_core::sc_out<bool> interrupt{"interrupt"};

    Uart(const sc_core::sc_module_name& name, Chip& chip);

    Ports ports() override { return {.registers = &registers, .interrupt = &interrupt, .core_local = true}; }
    bool busy() const override { return chip_.listener().has_terminal(); }

private:
    std::optional<std::uint32_t> read(std::uint64_t offset) const override;
    bool write(std::uint64_t offset, std::uint32_t value) override;
    void after_read(std::uint64_t offset, std::uint32_t value) override;
    bool allows_length(unsigned bytes) const override { return bytes >= 1 && bytes <= sizeof(std::uint32_t); }

    bool shows_divisor(std::uint64_t offset) const { return offset <= ier && (line_control_ & 0x80) != 0; }
    bool loops_back() const { return (modem_control_ & 0x10) != 0; }
    /// Returns the low bits of IIR.
    std::uint32_t reason() const;
    void send(char letter);
    void listen();

    Chip& chip_;
    sc_core::sc_event changed_;
    std::deque<char> received_;
    std::array<std::uint8_t, 2> divisor_{};
    std::uint8_t enabled_ = 0;
    std::uint8_t line_control_ = 0;
    std::uint8_t modem_control_ = 0;
    std::uint8_t scratch_ = 0;
    bool has_fifos_ = false;
    bool became_empty_ = false;
};

}  // namespace dlavp::devices
