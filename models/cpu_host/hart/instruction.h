#pragma once

#include <cstdint>

#include "dlavp/models/cpu_host/isa.h"

namespace dlavp::cpu_host {

/// Registers always have 64 bits. A 32-bit hart keeps them sign-extended, and so runs the forms that end in w.
// clang-format off
enum class Opcode : std::uint8_t {
    addi, slti, sltiu, xori, ori, andi, slli, srli, srai, auipc, addiw, slliw, srliw, sraiw, auipcw,
    add, sub, sll, slt, sltu, xor_, srl, sra, or_, and_, addw, subw, sllw, srlw, sraw,
    mul, mulh, mulhsu, mulhu, mulw, mulhw, mulhsuw, mulhuw,
    div, divu, rem, remu, divw, divuw, remw, remuw,
    lb, lh, lw, ld, lbu, lhu, lwu, flw, fld, sb, sh, sw, sd, fsw, fsd, atomic_w, atomic_d,
    floating,
    // Each of the rest ends a block.
    beq, bne, blt, bge, bltu, bgeu, jal, jalr,
    csrrw, csrrs, csrrc, csrrwi, csrrsi, csrrci, ecall, ebreak, mret, sret, wfi, fence_i, sfence_vma,
    illegal, unfetchable,
    fall_through,  ///< This is no instruction, but closes a block that has grown too long.
};

/// The values are bits 31 to 27 of the instruction.
enum class Atomic : std::uint8_t {
    add = 0, swap = 1, load_reserved = 2, store_conditional = 3, xor_ = 4, or_ = 8, and_ = 12,
    min = 16, max = 20, minu = 24, maxu = 28,
};
// clang-format on

constexpr bool within(Opcode opcode, Opcode first, Opcode last) { return first <= opcode && opcode <= last; }
constexpr bool is_load(Opcode opcode) { return within(opcode, Opcode::lb, Opcode::fld); }
constexpr bool is_store(Opcode opcode) { return within(opcode, Opcode::sb, Opcode::fsd); }
constexpr bool is_atomic(Opcode opcode) { return within(opcode, Opcode::atomic_w, Opcode::atomic_d); }
constexpr bool is_branch(Opcode opcode) { return within(opcode, Opcode::beq, Opcode::bgeu); }
constexpr bool ends_block(Opcode opcode) { return opcode >= Opcode::beq; }

/// The opcode must be a load, a store or an atomic operation.
constexpr unsigned access_bytes(Opcode opcode) {
    constexpr unsigned bytes[] = {1, 2, 4, 8, 1, 2, 4, 4, 8, 1, 2, 4, 8, 4, 8, 4, 8};
    return bytes[static_cast<unsigned>(opcode) - static_cast<unsigned>(Opcode::lb)];
}

/// Results for x0 go to this spare register, so that no instruction has to test for it.
inline constexpr std::uint8_t discarded = 32;
/// The floating-point registers are numbered on from here, so that the pipeline sees one kind of dependence.
inline constexpr std::uint8_t first_float = 33;
inline constexpr unsigned register_count = first_float + 32;

/// A decoded instruction. Compressed ones become what they stand for, and lui becomes addi.
struct Instruction {
    Opcode opcode = Opcode::illegal;
    std::uint8_t rd = discarded;
    std::uint8_t rs1 = 0;
    std::uint8_t rs2 = 0;
    /// This may also be a CSR's number, an Atomic, a FloatOperation or an illegal instruction's bits.
    std::int32_t immediate = 0;
};

constexpr unsigned instruction_bytes(std::uint32_t bits) { return (bits & 3) == 3 ? 4 : 2; }

/// Every ISA has Zicsr and Zifencei. For a compressed instruction only the low half of `bits` counts.
Instruction decode(std::uint32_t bits, Isa isa);

}  // namespace dlavp::cpu_host
