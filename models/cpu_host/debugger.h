#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "dlavp/models/cpu_host/isa.h"

namespace dlavp::cpu_host {

/// What a debugger may do to a stopped RISC-V hart of any width. None of it takes time or has side effects on devices.
class DebugTarget {
public:
    /// The program counter follows x0 to x31, and f0 to f31 follow it, as in GDB.
    static constexpr unsigned pc_register = 32;

    struct Access {
        std::uint64_t address = 0;
        unsigned bytes = 0;
        bool write = false;
    };

    virtual ~DebugTarget() = default;

    virtual Isa isa() const = 0;
    virtual std::uint64_t read_register(unsigned number) = 0;
    virtual void write_register(unsigned number, std::uint64_t value) = 0;
    virtual std::uint64_t read_csr(unsigned number) = 0;
    virtual void write_csr(unsigned number, std::uint64_t value) = 0;
    /// Returns what the next instruction will load or store.
    virtual std::optional<Access> next_access() = 0;
    /// These take addresses as the present instruction sees them, which may be virtual.
    virtual bool peek(std::uint64_t address, std::span<std::uint8_t> bytes) = 0;
    virtual bool poke(std::uint64_t address, std::span<const std::uint8_t> bytes) = 0;
    virtual bool peek_physical(std::uint64_t address, std::span<std::uint8_t> bytes) { return peek(address, bytes); }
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
