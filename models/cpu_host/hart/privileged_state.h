#pragma once

#include <cstdint>
#include <optional>

#include "dlavp/models/cpu_host/hart/csr.h"
#include "dlavp/models/cpu_host/hart/pmp.h"
#include "dlavp/models/cpu_host/isa.h"

namespace dlavp::cpu_host {

/// A hart's privilege, its control and status registers, and what traps do to them.
class PrivilegedState {
public:
    struct Counters {
        std::uint64_t cycles = 0;
        std::uint64_t instructions = 0;
    };

    explicit PrivilegedState(Isa isa);

    static bool is_clock(std::uint32_t number);
    /// Says whether an instruction may use a register now. A debugger need not ask.
    bool allows(std::uint32_t number, bool writing) const;
    /// Returns nothing if there is no such register.
    std::optional<std::uint64_t> read(std::uint32_t number, const Counters& counters) const;
    void write(std::uint32_t number, std::uint64_t value, const Counters& counters);
    /// Setting or clearing bits starts from this, since mip also shows lines that software must not latch.
    std::uint64_t stored_part(std::uint32_t number, std::uint64_t value) const {
        return number == csr::mip ? raised_by_software_ : value;
    }

    Privilege privilege() const { return privilege_; }
    /// Loads and stores have this privilege.
    Privilege data_privilege() const { return has_status(status::mprv) ? previous_privilege() : privilege_; }
    bool has_status(std::uint64_t field) const { return (status_ & field) != 0; }
    /// Says whether a supervisor's instruction may run, which a field of mstatus can reserve for machine mode.
    bool may_supervise(std::uint64_t unless) const {
        return privilege_ == Privilege::machine || (privilege_ == Privilege::supervisor && !has_status(unless));
    }
    /// Returns the address of the first page table, if paging is on.
    std::optional<std::uint64_t> root_table() const;
    const Pmp& pmp() const { return pmp_; }

    void note_float_change() { status_ |= status::fs; }
    std::uint8_t float_rounding() const { return float_rounding_; }
    std::uint8_t& float_flags() { return float_flags_; }

    void set_lines(std::uint32_t bits) { lines_ = bits; }
    std::uint32_t pending() const { return lines_ | raised_by_software_; }
    std::uint32_t enabled() const { return enabled_; }
    /// Says whether a wfi ends, with or without a trap.
    bool wakes() const { return (pending() & enabled_) != 0; }
    std::optional<Interrupt> interrupt() const { return wakes() ? most_urgent() : std::nullopt; }

    bool has_handler(Cause cause) const;
    // These return where to go on.
    std::uint64_t enter_trap(const Exception& exception, std::uint64_t pc);
    std::uint64_t enter_trap(Interrupt interrupt, std::uint64_t pc);
    std::uint64_t leave_trap(Privilege handler);

private:
    struct TrapRegisters {
        std::uint64_t vector = 0;
        std::uint64_t scratch = 0;
        std::uint64_t pc = 0;
        std::uint64_t cause = 0;
        std::uint64_t value = 0;
        std::uint32_t visible_counters = 0;
    };

    bool exists(std::uint32_t number) const;
    std::uint64_t top_bit() const { return std::uint64_t{1} << (8 * facts(isa_).register_bytes - 1); }
    std::uint64_t whole_status() const;
    void write_status(std::uint64_t value, std::uint64_t writable);
    void write_counter(std::uint32_t number, std::uint64_t value, const Counters& counters);
    Privilege previous_privilege() const { return static_cast<Privilege>(status_ >> status::mpp_shift & 3); }
    std::optional<Interrupt> most_urgent() const;
    bool delegates(std::uint32_t delegated, unsigned code) const;
    std::uint64_t enter_handler(bool in_supervisor, std::uint64_t cause, std::uint64_t value, std::uint64_t pc);

    Isa isa_;
    Privilege privilege_ = Privilege::machine;
    std::uint64_t status_ = 0;
    std::uint32_t enabled_ = 0;
    std::uint32_t lines_ = 0;
    std::uint32_t raised_by_software_ = 0;
    std::uint32_t delegated_exceptions_ = 0;
    std::uint32_t delegated_interrupts_ = 0;
    std::uint8_t float_rounding_ = 0;
    std::uint8_t float_flags_ = 0;
    std::uint64_t translation_ = 0;
    TrapRegisters machine_{};
    TrapRegisters supervisor_{};
    Counters offsets_{};
    Pmp pmp_{};
};

}  // namespace dlavp::cpu_host
