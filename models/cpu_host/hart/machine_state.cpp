#include "dlavp/models/cpu_host/hart/machine_state.h"

namespace dlavp::cpu_host {
namespace {

constexpr std::uint32_t status_interrupts_on = 1U << 3;
constexpr std::uint32_t status_interrupts_were_on = 1U << 7;
constexpr std::uint32_t status_was_machine_mode = 3U << 11;
constexpr std::uint32_t isa_rv32imc = 1U << 30 | 1U << ('I' - 'A') | 1U << ('M' - 'A') | 1U << ('C' - 'A');

std::uint32_t counter_half(std::uint64_t counter, std::uint32_t number) {
    return static_cast<std::uint32_t>((number & csr::high_half) != 0 ? counter >> 32 : counter);
}

std::uint64_t with_counter_half(std::uint64_t counter, std::uint32_t number, std::uint64_t value) {
    return (number & csr::high_half) != 0 ? value << 32 | (counter & 0xffffffff) : counter >> 32 << 32 | value;
}

}  // namespace

bool MachineState::is_clock(std::uint32_t number) {
    const std::uint32_t low = number & ~csr::high_half;
    return low == csr::mcycle || low == csr::cycle || low == csr::time;
}

std::optional<std::uint32_t> MachineState::read(std::uint32_t number, const Counters& counters) const {
    // clang-format off
    switch (number) {
        case csr::mstatus:
            return (interrupts_on_ ? status_interrupts_on : 0) | (interrupts_were_on_ ? status_interrupts_were_on : 0) |
                   status_was_machine_mode;
        case csr::misa: return isa_rv32imc;
        case csr::mie: return enabled_;
        case csr::mip: return pending_;
        case csr::mtvec: return vector_;
        case csr::mscratch: return scratch_;
        case csr::mepc: return trap_pc_;
        case csr::mcause: return trap_cause_;
        case csr::mtval: return trap_value_;
        case csr::time: case csr::timeh: return counter_half(counters.cycles, number);
        case csr::mcycle: case csr::mcycleh: case csr::cycle: case csr::cycleh:
            return counter_half(counters.cycles + offsets_.cycles, number);
        case csr::minstret: case csr::minstreth: case csr::instret: case csr::instreth:
            return counter_half(counters.instructions + offsets_.instructions, number);
        case csr::mstatush: case csr::mcountinhibit:
        case csr::mvendorid: case csr::marchid: case csr::mimpid: case csr::mhartid: return 0;
        default: return std::nullopt;
    }
    // clang-format on
}

bool MachineState::write(std::uint32_t number, std::uint32_t value, const Counters& counters) {
    switch (number) {
        case csr::mstatus:
            interrupts_on_ = (value & status_interrupts_on) != 0;
            interrupts_were_on_ = (value & status_interrupts_were_on) != 0;
            break;
        case csr::mie:
            enabled_ = value & (timer_interrupt_bit | external_interrupt_bit);
            break;
        case csr::mtvec:
            vector_ = value & ~2U;
            break;
        case csr::mscratch:
            scratch_ = value;
            break;
        case csr::mepc:
            trap_pc_ = value & ~1U;
            break;
        case csr::mcause:
            trap_cause_ = value;
            break;
        case csr::mtval:
            trap_value_ = value;
            break;
        case csr::mcycle:
        case csr::mcycleh:
            offsets_.cycles = with_counter_half(counters.cycles + offsets_.cycles, number, value) - counters.cycles;
            break;
        case csr::minstret:
        case csr::minstreth:
            // The write takes the place of this instruction's own count.
            offsets_.instructions = with_counter_half(counters.instructions + offsets_.instructions, number, value) -
                                    (counters.instructions + 1);
            break;
        default:
            break;
    }
    return number >> 10 != 3;
}

std::optional<Cause> MachineState::interrupt() const {
    if (!interrupts_on_ || !wakes()) return std::nullopt;
    return (pending_ & enabled_ & external_interrupt_bit) != 0 ? Cause::external_interrupt : Cause::timer_interrupt;
}

std::uint32_t MachineState::enter_trap(Cause cause, std::uint32_t value, std::uint32_t pc) {
    trap_pc_ = pc;
    trap_cause_ = static_cast<std::uint32_t>(cause);
    trap_value_ = value;
    interrupts_were_on_ = interrupts_on_;
    interrupts_on_ = false;
    const bool vectored = (vector_ & 1) != 0 && trap_cause_ >> 31 != 0;
    return (vector_ & ~3U) + (vectored ? trap_cause_ << 2 : 0);
}

std::uint32_t MachineState::leave_trap() {
    interrupts_on_ = interrupts_were_on_;
    interrupts_were_on_ = true;
    return trap_pc_;
}

}  // namespace dlavp::cpu_host
