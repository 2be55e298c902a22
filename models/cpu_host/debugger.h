#pragma once

#include <cstdint>
#include <span>
#include <string>

namespace dlavp::cpu_host {

class Hart;

/// What a debugger may do to a stopped host. None of it takes time or has side effects on devices.
class DebugTarget {
public:
    virtual ~DebugTarget() = default;

    virtual Hart& hart() = 0;
    virtual bool peek(std::uint32_t address, std::span<std::uint8_t> bytes) = 0;
    virtual bool poke(std::uint32_t address, std::span<const std::uint8_t> bytes) = 0;
};

/// Simulated time stands still within these calls.
class Debugger {
public:
    virtual ~Debugger() = default;

    virtual void before_instruction(DebugTarget& target) = 0;
    /// An ebreak in the firmware. Returns whether the run goes on after it.
    virtual bool breakpoint_instruction(DebugTarget& target) = 0;
    /// The last chance to look at the system.
    virtual void faulted(DebugTarget& target, const std::string& message) = 0;
    virtual void exited(std::uint32_t status) = 0;
};

}  // namespace dlavp::cpu_host
