#pragma once

#include <cstdint>

// These are the numbers of the RISC-V privileged specification, version 1.11.
namespace dlavp::cpu_host {

namespace csr {
// clang-format off
enum : std::uint32_t {
    fflags = 0x001, frm = 0x002, fcsr = 0x003,
    sstatus = 0x100, sie = 0x104, stvec = 0x105, scounteren = 0x106,
    sscratch = 0x140, sepc = 0x141, scause = 0x142, stval = 0x143, sip = 0x144, satp = 0x180,
    mstatus = 0x300, misa = 0x301, medeleg = 0x302, mideleg = 0x303, mie = 0x304, mtvec = 0x305, mcounteren = 0x306,
    mstatush = 0x310, mcountinhibit = 0x320, mhpmevent3 = 0x323,
    mscratch = 0x340, mepc = 0x341, mcause = 0x342, mtval = 0x343, mip = 0x344,
    pmpcfg0 = 0x3a0, pmpcfg2 = 0x3a2, pmpaddr0 = 0x3b0, tselect = 0x7a0,
    mcycle = 0xb00, minstret = 0xb02, mhpmcounter3 = 0xb03, mcycleh = 0xb80, minstreth = 0xb82,
    cycle = 0xc00, time = 0xc01, instret = 0xc02, hpmcounter3 = 0xc03, cycleh = 0xc80, timeh = 0xc81, instreth = 0xc82,
    mvendorid = 0xf11, marchid = 0xf12, mimpid = 0xf13, mhartid = 0xf14,
};
// clang-format on
constexpr std::uint32_t high_half = 0x80;
}  // namespace csr

/// These are the fields of mstatus.
namespace status {
// clang-format off
enum : std::uint64_t {
    sie = 1 << 1, mie = 1 << 3, spie = 1 << 5, mpie = 1 << 7, spp = 1 << 8, mpp = 3 << 11, fs = 3 << 13,
    mprv = 1 << 17, sum = 1 << 18, mxr = 1 << 19, tvm = 1 << 20, tw = 1 << 21, tsr = 1 << 22,
    uxl_64 = 2ULL << 32, sxl_64 = 2ULL << 34,
};
// clang-format on
constexpr unsigned mpp_shift = 11;
}  // namespace status

enum class Privilege : std::uint8_t { user = 0, supervisor = 1, machine = 3 };

/// These are the values of mcause for exceptions.
enum class Cause : std::uint8_t {
    fetch_fault = 1,
    illegal_instruction = 2,
    breakpoint = 3,
    misaligned_load = 4,
    load_fault = 5,
    misaligned_store = 6,
    store_fault = 7,
    user_call = 8,
    supervisor_call = 9,
    machine_call = 11,
    fetch_page_fault = 12,
    load_page_fault = 13,
    store_page_fault = 15,
};

constexpr bool is_call(Cause cause) { return Cause::user_call <= cause && cause <= Cause::machine_call; }

struct Exception {
    Cause cause = Cause::illegal_instruction;
    std::uint64_t value = 0;
};

/// These are the values of mcause for interrupts, and their bits in mip and mie.
enum class Interrupt : std::uint8_t {
    supervisor_software = 1,
    software = 3,
    supervisor_timer = 5,
    timer = 7,
    supervisor_external = 9,
    external = 11,
};

constexpr std::uint32_t bit_of(Interrupt interrupt) { return 1U << static_cast<unsigned>(interrupt); }

/// An access to memory has one of these purposes. The values are the places of their permissions' bits.
enum class Use : std::uint8_t { load, store, fetch };

constexpr Cause access_fault(Use use) {
    constexpr Cause causes[] = {Cause::load_fault, Cause::store_fault, Cause::fetch_fault};
    return causes[static_cast<unsigned>(use)];
}

constexpr Cause page_fault(Use use) {
    constexpr Cause causes[] = {Cause::load_page_fault, Cause::store_page_fault, Cause::fetch_page_fault};
    return causes[static_cast<unsigned>(use)];
}

inline constexpr unsigned page_bits = 12;
inline constexpr std::uint64_t page_bytes = 1 << page_bits;

}  // namespace dlavp::cpu_host
