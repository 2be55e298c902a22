#include "dlavp/models/cpu_host/hart/privileged_state.h"

#include <string_view>

namespace dlavp::cpu_host {
namespace {

constexpr std::uint64_t supervisor_fields =
    status::sie | status::spie | status::spp | status::fs | status::sum | status::mxr;
constexpr std::uint64_t fields_for_lower_modes =
    supervisor_fields | status::mpp | status::mprv | status::tvm | status::tw | status::tsr;
constexpr std::uint32_t supervisor_interrupts = bit_of(Interrupt::supervisor_software) |
                                                bit_of(Interrupt::supervisor_timer) |
                                                bit_of(Interrupt::supervisor_external);
constexpr std::uint32_t exceptions_of_lower_modes = 0xb3ff;

constexpr unsigned paging_mode_shift = 60;
constexpr std::uint64_t sv39 = 8;
constexpr std::uint64_t root_page_mask = (std::uint64_t{1} << 44) - 1;

constexpr unsigned least_privilege(std::uint32_t number) { return number >> 8 & 3; }

template <typename Bits>
void replace_bits(Bits& bits, std::uint64_t value, std::uint64_t mask) {
    bits = static_cast<Bits>((bits & ~mask) | (value & mask));
}

std::uint64_t isa_register(Isa isa) {
    std::uint64_t value = is_64_bit(isa) ? std::uint64_t{2} << 62 : 1U << 30;
    const auto add = [&](bool present, std::string_view letters) {
        for (const char letter : letters) value |= present ? 1U << (letter - 'A') : 0;
    };
    add(true, "IMC");
    add(facts(isa).atomics, "A");
    add(facts(isa).float_bytes >= 4, "F");
    add(facts(isa).float_bytes >= 8, "D");
    add(facts(isa).supervisor, "SU");
    return value;
}

/// The hart has no events to count and no triggers, and these registers say so by reading as zero.
bool is_unused_facility(std::uint32_t number) {
    constexpr std::uint32_t event_counters = 29;
    constexpr std::uint32_t trigger_registers = 4;
    return number - csr::mhpmevent3 < event_counters || number - csr::mhpmcounter3 < event_counters ||
           number - csr::hpmcounter3 < event_counters || number - csr::tselect < trigger_registers;
}

}  // namespace

PrivilegedState::PrivilegedState(Isa isa)
    : isa_(isa), status_(facts(isa).supervisor ? status::uxl_64 | status::sxl_64 : std::uint64_t{status::mpp}) {}

bool PrivilegedState::is_clock(std::uint32_t number) {
    const std::uint32_t low = number & ~csr::high_half;
    return low == csr::mcycle || low == csr::cycle || low == csr::time;
}

bool PrivilegedState::exists(std::uint32_t number) const {
    if (number <= csr::fcsr) return facts(isa_).float_bytes != 0;
    const bool is_counter = number >= csr::mcycle && number <= csr::instreth;
    if (number == csr::mstatush || (is_counter && (number & csr::high_half) != 0)) return !is_64_bit(isa_);
    const bool serves_lower_modes = least_privilege(number) == 1 || number == csr::medeleg || number == csr::mideleg ||
                                    number == csr::mcounteren || is_unused_facility(number) ||
                                    (number >= csr::pmpcfg0 && number < csr::pmpaddr0 + Pmp::entries);
    return facts(isa_).supervisor || !serves_lower_modes;
}

bool PrivilegedState::allows(std::uint32_t number, bool writing) const {
    if (static_cast<unsigned>(privilege_) < least_privilege(number) || (writing && number >> 10 == 3)) return false;
    if (number <= csr::fcsr) return has_status(status::fs);
    if (number == csr::satp) return may_supervise(status::tvm);
    if (number - csr::cycle >= 32 || privilege_ == Privilege::machine) return true;
    const std::uint32_t visible =
        machine_.visible_counters & (privilege_ == Privilege::user ? supervisor_.visible_counters : UINT32_MAX);
    return (visible >> (number - csr::cycle) & 1) != 0;
}

std::uint64_t PrivilegedState::whole_status() const {
    return status_ | ((status_ & status::fs) == status::fs ? top_bit() : 0);
}

std::optional<std::uint64_t> PrivilegedState::read(std::uint32_t number, const Counters& counters) const {
    if (!exists(number)) return std::nullopt;
    const TrapRegisters& trap = least_privilege(number) == 1 ? supervisor_ : machine_;
    const unsigned half = (number & csr::high_half) != 0 ? 32 : 0;
    // clang-format off
    switch (number) {
        case csr::fflags: return float_flags_;
        case csr::frm: return float_rounding_;
        case csr::fcsr: return float_rounding_ << 5 | float_flags_;
        case csr::mstatus: return whole_status();
        case csr::sstatus: return whole_status() & (supervisor_fields | status::uxl_64 | top_bit());
        case csr::misa: return isa_register(isa_);
        case csr::medeleg: return delegated_exceptions_;
        case csr::mideleg: return delegated_interrupts_;
        case csr::mie: return enabled_;
        case csr::sie: return enabled_ & delegated_interrupts_;
        case csr::mip: return pending();
        case csr::sip: return pending() & delegated_interrupts_;
        case csr::mtvec: case csr::stvec: return trap.vector;
        case csr::mcounteren: case csr::scounteren: return trap.visible_counters;
        case csr::mscratch: case csr::sscratch: return trap.scratch;
        case csr::mepc: case csr::sepc: return trap.pc;
        case csr::mcause: case csr::scause: return trap.cause;
        case csr::mtval: case csr::stval: return trap.value;
        case csr::satp: return translation_;
        case csr::pmpcfg0: case csr::pmpcfg2: return pmp_.configuration(4 * (number - csr::pmpcfg0));
        case csr::time: case csr::timeh: return counters.cycles >> half;
        case csr::mcycle: case csr::mcycleh: case csr::cycle: case csr::cycleh:
            return (counters.cycles + offsets_.cycles) >> half;
        case csr::minstret: case csr::minstreth: case csr::instret: case csr::instreth:
            return (counters.instructions + offsets_.instructions) >> half;
        case csr::mstatush: case csr::mcountinhibit:
        case csr::mvendorid: case csr::marchid: case csr::mimpid: case csr::mhartid: return 0;
        default:
            if (number - csr::pmpaddr0 < Pmp::entries) return pmp_.address(number - csr::pmpaddr0);
            return is_unused_facility(number) ? std::optional<std::uint64_t>(0) : std::nullopt;
    }
    // clang-format on
}

void PrivilegedState::write(std::uint32_t number, std::uint64_t value, const Counters& counters) {
    if (!is_64_bit(isa_)) value &= UINT32_MAX;
    if (number <= csr::fcsr) note_float_change();
    TrapRegisters& trap = least_privilege(number) == 1 ? supervisor_ : machine_;
    const std::uint32_t interrupts = bit_of(Interrupt::timer) | bit_of(Interrupt::external) |
                                     (facts(isa_).supervisor ? bit_of(Interrupt::software) | supervisor_interrupts : 0);
    // clang-format off
    switch (number) {
        case csr::fflags: float_flags_ = value % 32; break;
        case csr::frm: float_rounding_ = value % 8; break;
        case csr::fcsr: float_flags_ = value % 32; float_rounding_ = value / 32 % 8; break;
        case csr::mstatus: write_status(value, UINT64_MAX); break;
        case csr::sstatus: write_status(value, supervisor_fields); break;
        case csr::medeleg: delegated_exceptions_ = value & exceptions_of_lower_modes; break;
        case csr::mideleg: delegated_interrupts_ = value & supervisor_interrupts; break;
        case csr::mie: enabled_ = value & interrupts; break;
        case csr::sie: replace_bits(enabled_, value, delegated_interrupts_); break;
        case csr::mip: raised_by_software_ = value & interrupts & supervisor_interrupts; break;
        case csr::sip:
            replace_bits(raised_by_software_, value, delegated_interrupts_ & bit_of(Interrupt::supervisor_software));
            break;
        case csr::mtvec: case csr::stvec: trap.vector = value & ~std::uint64_t{2}; break;
        case csr::mcounteren: case csr::scounteren: trap.visible_counters = static_cast<std::uint32_t>(value); break;
        case csr::mscratch: case csr::sscratch: trap.scratch = value; break;
        case csr::mepc: case csr::sepc: trap.pc = value & ~std::uint64_t{1}; break;
        case csr::mcause: case csr::scause: trap.cause = value; break;
        case csr::mtval: case csr::stval: trap.value = value; break;
        case csr::satp:
            // Kernels find the paging modes by trying them. There are no address-space identifiers.
            if (const std::uint64_t mode = value >> paging_mode_shift; mode == 0 || mode == sv39) {
                translation_ = mode << paging_mode_shift | (value & root_page_mask);
            }
            break;
        case csr::pmpcfg0: case csr::pmpcfg2: pmp_.set_configuration(4 * (number - csr::pmpcfg0), value); break;
        case csr::mcycle: case csr::mcycleh: case csr::minstret: case csr::minstreth:
            write_counter(number, value, counters);
            break;
        default:
            if (number - csr::pmpaddr0 < Pmp::entries) pmp_.set_address(number - csr::pmpaddr0, value);
    }
    // clang-format on
}

void PrivilegedState::write_status(std::uint64_t value, std::uint64_t writable) {
    std::uint64_t fields = status::mie | status::mpie;
    if (facts(isa_).float_bytes != 0) fields |= status::fs;
    if (facts(isa_).supervisor) fields |= fields_for_lower_modes;
    constexpr unsigned reserved_privilege = 2;
    if ((value >> status::mpp_shift & 3) == reserved_privilege) fields &= ~status::mpp;
    replace_bits(status_, value, fields & writable);
}

void PrivilegedState::write_counter(std::uint32_t number, std::uint64_t value, const Counters& counters) {
    const unsigned half = (number & csr::high_half) != 0 ? 32 : 0;
    const std::uint64_t mask = is_64_bit(isa_) ? UINT64_MAX : std::uint64_t{UINT32_MAX} << half;
    const std::uint64_t count = is_clock(number) ? counters.cycles : counters.instructions;
    std::uint64_t& offset = is_clock(number) ? offsets_.cycles : offsets_.instructions;
    std::uint64_t shown = count + offset;
    replace_bits(shown, value << half, mask);
    // A write to minstret takes the place of this instruction's own count.
    offset = shown - count - (is_clock(number) ? 0 : 1);
}

std::optional<std::uint64_t> PrivilegedState::root_table() const {
    if (translation_ >> paging_mode_shift != sv39) return std::nullopt;
    return (translation_ & root_page_mask) * page_bytes;
}

std::optional<Interrupt> PrivilegedState::most_urgent() const {
    using enum Interrupt;
    const std::uint32_t ready = pending() & enabled_;
    const bool machine_listens = privilege_ != Privilege::machine || has_status(status::mie);
    const bool supervisor_listens =
        privilege_ == Privilege::user || (privilege_ == Privilege::supervisor && has_status(status::sie));
    std::uint32_t taken = machine_listens ? ready & ~delegated_interrupts_ : 0;
    if (taken == 0 && supervisor_listens) taken = ready & delegated_interrupts_;
    for (const Interrupt one :
         {external, software, timer, supervisor_external, supervisor_software, supervisor_timer}) {
        if ((taken & bit_of(one)) != 0) return one;
    }
    return std::nullopt;
}

bool PrivilegedState::delegates(std::uint32_t delegated, unsigned code) const {
    return privilege_ != Privilege::machine && (delegated >> code & 1) != 0;
}

bool PrivilegedState::has_handler(Cause cause) const {
    return (delegates(delegated_exceptions_, static_cast<unsigned>(cause)) ? supervisor_ : machine_).vector != 0;
}

std::uint64_t PrivilegedState::enter_trap(const Exception& exception, std::uint64_t pc) {
    const auto code = static_cast<unsigned>(exception.cause);
    return enter_handler(delegates(delegated_exceptions_, code), code, exception.value, pc) & ~std::uint64_t{3};
}

std::uint64_t PrivilegedState::enter_trap(Interrupt interrupt, std::uint64_t pc) {
    const auto code = static_cast<unsigned>(interrupt);
    const std::uint64_t vector = enter_handler(delegates(delegated_interrupts_, code), top_bit() | code, 0, pc);
    return (vector & 1) != 0 ? vector - 1 + 4 * code : vector;
}

std::uint64_t PrivilegedState::enter_handler(bool in_supervisor, std::uint64_t cause, std::uint64_t value,
                                             std::uint64_t pc) {
    TrapRegisters& trap = in_supervisor ? supervisor_ : machine_;
    trap.pc = pc;
    trap.cause = cause;
    trap.value = value;
    const auto from = static_cast<std::uint64_t>(privilege_);
    if (in_supervisor) {
        replace_bits(status_, from * status::spp | (has_status(status::sie) ? std::uint64_t{status::spie} : 0),
                     status::spp | status::spie | status::sie);
    } else {
        replace_bits(status_, from << status::mpp_shift | (has_status(status::mie) ? std::uint64_t{status::mpie} : 0),
                     status::mpp | status::mpie | status::mie);
    }
    privilege_ = in_supervisor ? Privilege::supervisor : Privilege::machine;
    return trap.vector;
}

std::uint64_t PrivilegedState::leave_trap(Privilege handler) {
    if (handler == Privilege::supervisor) {
        privilege_ = has_status(status::spp) ? Privilege::supervisor : Privilege::user;
        write_status(status::spie | (has_status(status::spie) ? std::uint64_t{status::sie} : 0),
                     status::spp | status::spie | status::sie);
    } else {
        privilege_ = previous_privilege();
        write_status(status::mpie | (has_status(status::mpie) ? std::uint64_t{status::mie} : 0),
                     status::mpp | status::mpie | status::mie);
    }
    if (privilege_ != Privilege::machine) status_ &= ~status::mprv;
    return (handler == Privilege::supervisor ? supervisor_ : machine_).pc;
}

}  // namespace dlavp::cpu_host
