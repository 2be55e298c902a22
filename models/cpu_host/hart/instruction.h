#pragma once

#include <cstdint>

namespace dlavp::cpu_host {

// clang-format off
enum class Opcode : std::uint8_t {
    addi, slti, sltiu, xori, ori, andi, slli, srli, srai,
    add, sub, sll, slt, sltu, xor_, srl, sra, or_, and_,
    mul, mulh, mulhsu, mulhu, div, divu, rem, remu,
    lb, lh, lw, lbu, lhu, sb, sh, sw,
    // Each of the rest ends a block.
    beq, bne, blt, bge, bltu, bgeu, jal, jalr,
    csrrw, csrrs, csrrc, csrrwi, csrrsi, csrrci, ecall, ebreak, mret, wfi, fence_i,
    illegal, unfetchable,
    fall_through,  ///< No instruction: closes a block that has grown too long.
};
// clang-format on

constexpr bool within(Opcode opcode, Opcode first, Opcode last) { return first <= opcode && opcode <= last; }
constexpr bool is_load(Opcode opcode) { return within(opcode, Opcode::lb, Opcode::lhu); }
constexpr bool is_store(Opcode opcode) { return within(opcode, Opcode::sb, Opcode::sw); }
constexpr bool is_branch(Opcode opcode) { return within(opcode, Opcode::beq, Opcode::bgeu); }
constexpr bool ends_block(Opcode opcode) { return opcode >= Opcode::beq; }

constexpr unsigned access_bytes(Opcode opcode) {
    if (opcode == Opcode::lw || opcode == Opcode::sw) return 4;
    return opcode == Opcode::lh || opcode == Opcode::lhu || opcode == Opcode::sh ? 2 : 1;
}

/// Results for x0 go to this spare register, so that no instruction has to test for it.
inline constexpr std::uint8_t discarded = 32;

/// A decoded instruction. Compressed ones become what they stand for, and lui and auipc become addi.
struct Instruction {
    Opcode opcode = Opcode::illegal;
    std::uint8_t rd = discarded;
    std::uint8_t rs1 = 0;
    std::uint8_t rs2 = 0;
    /// Sign-extended. The address of a branch's or jal's target, a CSR's number, or an illegal instruction's bits.
    std::uint32_t immediate = 0;
};

constexpr unsigned instruction_bytes(std::uint32_t bits) { return (bits & 3) == 3 ? 4 : 2; }

/// RV32IMC with Zicsr and Zifencei. For a compressed instruction only the low half of `bits` counts.
Instruction decode(std::uint32_t bits, std::uint32_t pc);

}  // namespace dlavp::cpu_host
