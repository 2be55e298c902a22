#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "dlavp/models/cpu_host/control_listener.h"
#include "dlavp/models/cpu_host/hart/environment.h"

namespace dlavp::cpu_host {

/// The timer, interrupt controller, console and control device of memory_map.h, which sit beside the hart.
class Devices {
public:
    static constexpr std::size_t longest_console = 1 << 20;

    struct Wires {
        std::function<std::uint64_t()> read_clock{};
        std::function<std::uint32_t()> interrupt_lines{};
        std::function<std::string(std::uint32_t address)> read_string{};
    };

    Devices(ControlListener& listener, Wires wires) : listener_(listener), wires_(std::move(wires)) {}

    static constexpr bool holds(std::uint32_t address) { return address - DLAVP_TIMER_BASE < span; }
    static constexpr bool is_control(std::uint32_t address) { return address - DLAVP_CONTROL_BASE < DLAVP_DEVICE_SIZE; }

    /// False unless it is a word that the register allows.
    bool access(DataAccess& access);

    /// The bits of mip in that cycle.
    std::uint32_t pending(std::uint64_t cycle) const;
    std::uint64_t timer_compare() const { return compare_; }
    std::uint32_t enabled_lines() const { return enabled_lines_; }

    const std::string& console() const { return console_; }
    std::optional<std::uint32_t> exit_status() const { return exit_status_; }
    /// What the firmware gave as the reason for a fault.
    const std::optional<std::string>& complaint() const { return complaint_; }
    bool in_operator() const { return in_operator_; }

private:
    static constexpr std::uint32_t span = DLAVP_CONTROL_BASE + DLAVP_DEVICE_SIZE - DLAVP_TIMER_BASE;

    std::optional<std::uint32_t> read(std::uint32_t address) const;
    bool write(std::uint32_t address, std::uint32_t value);
    bool write_control(std::uint32_t offset, std::uint32_t value);

    ControlListener& listener_;
    Wires wires_;
    std::uint64_t compare_ = UINT64_MAX;
    std::uint32_t enabled_lines_ = 0;
    std::string console_;
    ControlListener::Arguments arguments_{};
    std::uint32_t result_ = 0;
    std::optional<std::uint32_t> exit_status_;
    std::optional<std::string> complaint_;
    bool in_operator_ = false;
};

}  // namespace dlavp::cpu_host
