#pragma once

#include <cstdint>
#include <optional>

namespace dlavp::cpu_host {

namespace csr {
// clang-format off
enum : std::uint32_t {
    mstatus = 0x300, misa = 0x301, mie = 0x304, mtvec = 0x305, mstatush = 0x310, mcountinhibit = 0x320,
    mscratch = 0x340, mepc = 0x341, mcause = 0x342, mtval = 0x343, mip = 0x344,
    mcycle = 0xb00, minstret = 0xb02, mcycleh = 0xb80, minstreth = 0xb82,
    cycle = 0xc00, time = 0xc01, instret = 0xc02, cycleh = 0xc80, timeh = 0xc81, instreth = 0xc82,
    mvendorid = 0xf11, marchid = 0xf12, mimpid = 0xf13, mhartid = 0xf14,
};
// clang-format on
constexpr std::uint32_t high_half = 0x80;
}  // namespace csr

/// The values of mcause.
enum class Cause : std::uint32_t {
    fetch_fault = 1,
    illegal_instruction = 2,
    breakpoint = 3,
    load_fault = 5,
    store_fault = 7,
    environment_call = 11,
    timer_interrupt = 0x80000007,
    external_interrupt = 0x8000000b,
};

// Bits of mip and mie.
inline constexpr std::uint32_t timer_interrupt_bit = 1U << 7;
inline constexpr std::uint32_t external_interrupt_bit = 1U << 11;

/// The control and status registers of a hart that has only machine mode.
class MachineState {
public:
    struct Counters {
        std::uint64_t cycles = 0;
        std::uint64_t instructions = 0;
    };

    static bool is_clock(std::uint32_t number);
    /// Empty if there is no such register.
    std::optional<std::uint32_t> read(std::uint32_t number, const Counters& counters) const;
    /// False if the register is read-only.
    bool write(std::uint32_t number, std::uint32_t value, const Counters& counters);

    void set_pending(std::uint32_t bits) { pending_ = bits; }
    std::uint32_t enabled() const { return enabled_; }
    /// What ends a wfi, whether or not it traps.
    bool wakes() const { return (pending_ & enabled_) != 0; }
    std::optional<Cause> interrupt() const;

    bool has_handler() const { return vector_ != 0; }
    /// These return where to go on.
    std::uint32_t enter_trap(Cause cause, std::uint32_t value, std::uint32_t pc);
    std::uint32_t leave_trap();

private:
    bool interrupts_on_ = false;
    bool interrupts_were_on_ = false;
    std::uint32_t enabled_ = 0;
    std::uint32_t pending_ = 0;
    std::uint32_t vector_ = 0;
    std::uint32_t scratch_ = 0;
    std::uint32_t trap_pc_ = 0;
    std::uint32_t trap_cause_ = 0;
    std::uint32_t trap_value_ = 0;
    Counters offsets_{};
};

}  // namespace dlavp::cpu_host
