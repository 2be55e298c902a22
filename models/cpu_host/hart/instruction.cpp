#include "dlavp/models/cpu_host/hart/instruction.h"

namespace dlavp::cpu_host {
namespace {

struct Encoding {
    std::uint32_t bits = 0;

    /// Bits `high` to `low`, moved so that `low` lands at `to`.
    constexpr std::uint32_t operator()(unsigned high, unsigned low, unsigned to = 0) const {
        return (bits >> low & ((2U << (high - low)) - 1)) << to;
    }
    /// Bit `from`, copied to bit `to` and all above it.
    constexpr std::uint32_t sign(unsigned from, unsigned to) const { return (bits >> from & 1) != 0 ? ~0U << to : 0; }
};

constexpr Instruction make(Opcode opcode, unsigned rd, unsigned rs1, unsigned rs2, std::uint32_t immediate) {
    return {opcode, static_cast<std::uint8_t>(rd == 0 ? discarded : rd), static_cast<std::uint8_t>(rs1),
            static_cast<std::uint8_t>(rs2), immediate};
}

Instruction decode_immediate_operation(Encoding f) {
    using enum Opcode;
    constexpr Opcode opcodes[] = {addi, slli, slti, sltiu, xori, srli, ori, andi};
    const Opcode opcode = opcodes[f(14, 12)];
    if (opcode != slli && opcode != srli) return make(opcode, f(11, 7), f(19, 15), 0, f(30, 20) | f.sign(31, 11));
    if (f(31, 25) == 0x20 && opcode == srli) return make(srai, f(11, 7), f(19, 15), 0, f(24, 20));
    return make(f(31, 25) == 0 ? opcode : illegal, f(11, 7), f(19, 15), 0, f(24, 20));
}

Opcode register_operation(Encoding f) {
    using enum Opcode;
    constexpr Opcode plain[] = {add, sll, slt, sltu, xor_, srl, or_, and_};
    constexpr Opcode multiply[] = {mul, mulh, mulhsu, mulhu, div, divu, rem, remu};
    constexpr Opcode alternate[] = {sub, illegal, illegal, illegal, illegal, sra, illegal, illegal};
    switch (f(31, 25)) {
        case 0x00:
            return plain[f(14, 12)];
        case 0x01:
            return multiply[f(14, 12)];
        case 0x20:
            return alternate[f(14, 12)];
        default:
            return illegal;
    }
}

Instruction decode_system(Encoding f) {
    using enum Opcode;
    constexpr Opcode opcodes[] = {illegal, csrrw, csrrs, csrrc, illegal, csrrwi, csrrsi, csrrci};
    switch (f.bits) {
        case 0x00000073:
            return {ecall};
        case 0x00100073:
            return {ebreak};
        case 0x30200073:
            return {mret};
        case 0x10500073:
            return {wfi};
        default:
            return make(opcodes[f(14, 12)], f(11, 7), f(19, 15), 0, f(31, 20));
    }
}

Instruction decode_word(Encoding f, std::uint32_t pc) {
    using enum Opcode;
    constexpr Opcode loads[] = {lb, lh, lw, illegal, lbu, lhu, illegal, illegal};
    constexpr Opcode stores[] = {sb, sh, sw, illegal, illegal, illegal, illegal, illegal};
    constexpr Opcode branches[] = {beq, bne, illegal, illegal, blt, bge, bltu, bgeu};
    const unsigned rd = f(11, 7);
    const unsigned rs1 = f(19, 15);
    const unsigned rs2 = f(24, 20);
    const unsigned kind = f(14, 12);
    const std::uint32_t immediate = f(30, 20) | f.sign(31, 11);
    switch (f(6, 0)) {
        case 0x37:
            return make(addi, rd, 0, 0, f(31, 12, 12));
        case 0x17:
            return make(addi, rd, 0, 0, pc + f(31, 12, 12));
        case 0x6f:
            return make(jal, rd, 0, 0, pc + (f(30, 21, 1) | f(20, 20, 11) | f(19, 12, 12) | f.sign(31, 20)));
        case 0x67:
            return make(kind == 0 ? jalr : illegal, rd, rs1, 0, immediate);
        case 0x63:
            return make(branches[kind], 0, rs1, rs2, pc + (f(11, 8, 1) | f(30, 25, 5) | f(7, 7, 11) | f.sign(31, 12)));
        case 0x03:
            return make(loads[kind], rd, rs1, 0, immediate);
        case 0x23:
            return make(stores[kind], 0, rs1, rs2, f(11, 7) | f(30, 25, 5) | f.sign(31, 11));
        case 0x13:
            return decode_immediate_operation(f);
        case 0x33:
            return make(register_operation(f), rd, rs1, rs2, 0);
        // Accesses take effect in order, so a fence has nothing to do.
        case 0x0f:
            return kind > 1 ? Instruction{} : Instruction{kind == 0 ? addi : fence_i};
        case 0x73:
            return decode_system(f);
        default:
            return {};
    }
}

Instruction decode_quadrant_0(Encoding f) {
    using enum Opcode;
    const unsigned base = 8 + f(9, 7);
    const unsigned data = 8 + f(4, 2);
    const std::uint32_t offset = f(12, 10, 3) | f(6, 6, 2) | f(5, 5, 6);
    const std::uint32_t stack_offset = f(12, 11, 4) | f(10, 7, 6) | f(6, 6, 2) | f(5, 5, 3);
    switch (f(15, 13)) {
        case 0:
            return make(stack_offset != 0 ? addi : illegal, data, 2, 0, stack_offset);
        case 2:
            return make(lw, data, base, 0, offset);
        case 6:
            return make(sw, 0, base, data, offset);
        default:
            return {};
    }
}

Instruction decode_compressed_arithmetic(Encoding f) {
    using enum Opcode;
    constexpr Opcode opcodes[] = {sub, xor_, or_, and_};
    const unsigned rd = 8 + f(9, 7);
    if (f(11, 10) == 2) return make(andi, rd, rd, 0, f(6, 2) | f.sign(12, 5));
    if (f(12, 12) != 0) return {};
    if (f(11, 10) == 3) return make(opcodes[f(6, 5)], rd, rd, 8 + f(4, 2), 0);
    return make(f(11, 10) == 0 ? srli : srai, rd, rd, 0, f(6, 2));
}

Instruction decode_quadrant_1(Encoding f, std::uint32_t pc) {
    using enum Opcode;
    const unsigned rd = f(11, 7);
    const std::uint32_t immediate = f(6, 2) | f.sign(12, 5);
    const std::uint32_t jump =
        f(11, 11, 4) | f(10, 9, 8) | f(8, 8, 10) | f(7, 7, 6) | f(6, 6, 7) | f(5, 3, 1) | f(2, 2, 5) | f.sign(12, 11);
    const std::uint32_t branch = f(11, 10, 3) | f(6, 5, 6) | f(4, 3, 1) | f(2, 2, 5) | f.sign(12, 8);
    switch (f(15, 13)) {
        case 0:
            return make(addi, rd, rd, 0, immediate);
        case 1:
            return make(jal, 1, 0, 0, pc + jump);
        case 2:
            return make(addi, rd, 0, 0, immediate);
        case 3:
            if (immediate == 0) return {};
            if (rd != 2) return make(addi, rd, 0, 0, immediate << 12);
            return make(addi, 2, 2, 0, f(6, 6, 4) | f(5, 5, 6) | f(4, 3, 7) | f(2, 2, 5) | f.sign(12, 9));
        case 4:
            return decode_compressed_arithmetic(f);
        case 5:
            return make(jal, 0, 0, 0, pc + jump);
        default:
            return make(f(13, 13) == 0 ? beq : bne, 0, 8 + f(9, 7), 0, pc + branch);
    }
}

Instruction decode_quadrant_2(Encoding f) {
    using enum Opcode;
    const unsigned rd = f(11, 7);
    const unsigned rs2 = f(6, 2);
    const bool second_form = f(12, 12) != 0;
    switch (f(15, 13)) {
        case 0:
            return make(second_form ? illegal : slli, rd, rd, 0, rs2);
        case 2:
            return make(rd != 0 ? lw : illegal, rd, 2, 0, f(12, 12, 5) | f(6, 4, 2) | f(3, 2, 6));
        case 4:
            if (rs2 != 0) return make(add, rd, second_form ? rd : 0, rs2, 0);
            if (rd != 0) return make(jalr, second_form ? 1 : 0, rd, 0, 0);
            return {second_form ? ebreak : illegal};
        case 6:
            return make(sw, 0, 2, rs2, f(12, 9, 2) | f(8, 7, 6));
        default:
            return {};
    }
}

}  // namespace

Instruction decode(std::uint32_t bits, std::uint32_t pc) {
    const Encoding f{instruction_bytes(bits) == 4 ? bits : bits & 0xffff};
    Instruction instruction;
    switch (f(1, 0)) {
        case 0:
            instruction = decode_quadrant_0(f);
            break;
        case 1:
            instruction = decode_quadrant_1(f, pc);
            break;
        case 2:
            instruction = decode_quadrant_2(f);
            break;
        default:
            instruction = decode_word(f, pc);
            break;
    }
    return instruction.opcode == Opcode::illegal ? Instruction{.immediate = f.bits} : instruction;
}

}  // namespace dlavp::cpu_host
