#include "dlavp/models/cpu_host/hart/instruction.h"

#include "dlavp/models/cpu_host/hart/encoding.h"
#include "dlavp/models/cpu_host/hart/float_unit.h"

namespace dlavp::cpu_host {
namespace {

/// Returns the form that works on the low 32 bits, or the opcode itself if it has none.
Opcode word_form(Opcode opcode) {
    using enum Opcode;
    constexpr Opcode forms[][2] = {{addi, addiw}, {slli, slliw}, {srli, srliw},     {srai, sraiw},   {auipc, auipcw},
                                   {add, addw},   {sub, subw},   {sll, sllw},       {srl, srlw},     {sra, sraw},
                                   {mul, mulw},   {mulh, mulhw}, {mulhsu, mulhsuw}, {mulhu, mulhuw}, {div, divw},
                                   {divu, divuw}, {rem, remw},   {remu, remuw}};
    for (const auto& [whole, word] : forms) {
        if (opcode == whole) return word;
    }
    return opcode;
}

Instruction on_words(Instruction instruction) {
    const bool shifts_too_far = within(instruction.opcode, Opcode::slli, Opcode::srai) && instruction.immediate >= 32;
    instruction.opcode = shifts_too_far ? Opcode::illegal : word_form(instruction.opcode);
    return instruction;
}

/// Turns an operation into the one that RV64 encodes alike, in its opcodes for words.
Instruction rv64_word_operation(const Instruction& whole) {
    const bool exists = word_form(whole.opcode) != whole.opcode && !within(whole.opcode, Opcode::mulh, Opcode::mulhu);
    return exists ? on_words(whole) : Instruction{};
}

Instruction decode_immediate_operation(Encoding f) {
    using enum Opcode;
    constexpr Opcode opcodes[] = {addi, slli, slti, sltiu, xori, srli, ori, andi};
    const Opcode opcode = opcodes[f(14, 12)];
    if (opcode != slli && opcode != srli) return make(opcode, f(11, 7), f(19, 15), 0, f(30, 20) | f.sign(31, 11));
    if (f(31, 26) == 0x10 && opcode == srli) return make(srai, f(11, 7), f(19, 15), 0, f(25, 20));
    return make(f(31, 26) == 0 ? opcode : illegal, f(11, 7), f(19, 15), 0, f(25, 20));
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

Instruction decode_atomic(Encoding f) {
    const std::uint32_t operation = f(31, 27);
    if (f(14, 13) != 1 || (operation > 4 && operation % 4 != 0)) return {};
    if (static_cast<Atomic>(operation) == Atomic::load_reserved && f(24, 20) != 0) return {};
    return make(f(12, 12) != 0 ? Opcode::atomic_d : Opcode::atomic_w, f(11, 7), f(19, 15), f(24, 20), operation);
}

Instruction decode_system(Encoding f) {
    using enum Opcode;
    constexpr Opcode opcodes[] = {illegal, csrrw, csrrs, csrrc, illegal, csrrwi, csrrsi, csrrci};
    if (f(31, 25) == 9 && f(14, 7) == 0) return make(sfence_vma, 0, f(19, 15), f(24, 20), 0);
    switch (f.bits) {
        case 0x00000073:
            return {ecall};
        case 0x00100073:
            return {ebreak};
        case 0x10200073:
            return {sret};
        case 0x30200073:
            return {mret};
        case 0x10500073:
            return {wfi};
        default:
            return make(opcodes[f(14, 12)], f(11, 7), f(19, 15), 0, f(31, 20));
    }
}

Instruction decode_word(Encoding f) {
    using enum Opcode;
    constexpr Opcode loads[] = {lb, lh, lw, ld, lbu, lhu, lwu, illegal};
    constexpr Opcode stores[] = {sb, sh, sw, sd, illegal, illegal, illegal, illegal};
    constexpr Opcode branches[] = {beq, bne, illegal, illegal, blt, bge, bltu, bgeu};
    const unsigned rd = f(11, 7);
    const unsigned rs1 = f(19, 15);
    const unsigned rs2 = f(24, 20);
    const unsigned kind = f(14, 12);
    const std::uint32_t immediate = f(30, 20) | f.sign(31, 11);
    const std::uint32_t store_offset = f(11, 7) | f(30, 25, 5) | f.sign(31, 11);
    switch (f(6, 0)) {
        case 0x37:
            return make(addi, rd, 0, 0, f(31, 12, 12));
        case 0x17:
            return make(auipc, rd, 0, 0, f(31, 12, 12));
        case 0x6f:
            return make(jal, rd, 0, 0, f(30, 21, 1) | f(20, 20, 11) | f(19, 12, 12) | f.sign(31, 20));
        case 0x67:
            return make(kind == 0 ? jalr : illegal, rd, rs1, 0, immediate);
        case 0x63:
            return make(branches[kind], 0, rs1, rs2, f(11, 8, 1) | f(30, 25, 5) | f(7, 7, 11) | f.sign(31, 12));
        case 0x03:
            return make(loads[kind], rd, rs1, 0, immediate);
        case 0x23:
            return make(stores[kind], 0, rs1, rs2, store_offset);
        case 0x07:
            return kind / 2 != 1 ? Instruction{} : make(kind == 2 ? flw : fld, first_float + rd, rs1, 0, immediate);
        case 0x27:
            return kind / 2 != 1 ? Instruction{} : make(kind == 2 ? fsw : fsd, 0, rs1, first_float + rs2, store_offset);
        case 0x13:
            return decode_immediate_operation(f);
        case 0x1b:
            return rv64_word_operation(decode_immediate_operation(f));
        case 0x33:
            return make(register_operation(f), rd, rs1, rs2, 0);
        case 0x3b:
            return rv64_word_operation(make(register_operation(f), rd, rs1, rs2, 0));
        case 0x2f:
            return decode_atomic(f);
        case 0x43:
        case 0x47:
        case 0x4b:
        case 0x4f:
        case 0x53:
            return decode_float(f);
        // Accesses take effect in order, so a fence has nothing to do.
        case 0x0f:
            return kind > 1 ? Instruction{} : Instruction{kind == 0 ? addi : fence_i};
        case 0x73:
            return decode_system(f);
        default:
            return {};
    }
}

bool has_float_operation(Isa isa, const FloatOperation& operation) {
    using enum FloatOperation::Kind;
    const FloatOperation::Kind kind = operation.kind;
    const bool on_longs =
        kind == to_long || kind == to_unsigned_long || kind == from_long || kind == from_unsigned_long;
    const unsigned bytes = operation.is_double || kind == from_other_format ? 8 : 4;
    return facts(isa).float_bytes >= bytes && (is_64_bit(isa) || !on_longs);
}

bool has_instruction(Isa isa, const Instruction& instruction) {
    using enum Opcode;
    const Opcode opcode = instruction.opcode;
    if (opcode == floating) return has_float_operation(isa, float_operation(instruction));
    if (opcode == flw || opcode == fld || opcode == fsw || opcode == fsd) {
        return facts(isa).float_bytes >= access_bytes(opcode);
    }
    if (opcode == sret || opcode == sfence_vma) return facts(isa).supervisor;
    if (is_atomic(opcode) && !facts(isa).atomics) return false;
    const bool only_on_rv64 = within(opcode, addiw, sraiw) || within(opcode, addw, sraw) || opcode == mulw ||
                              within(opcode, divw, remuw) || opcode == ld || opcode == lwu || opcode == sd ||
                              opcode == atomic_d;
    return is_64_bit(isa) || !only_on_rv64;
}

}  // namespace

Instruction decode(std::uint32_t bits, Isa isa) {
    const bool compressed = instruction_bytes(bits) == 2;
    const Encoding f{compressed ? bits & 0xffff : bits};
    Instruction instruction = compressed ? decode_compressed(f, is_64_bit(isa)) : decode_word(f);
    if (!has_instruction(isa, instruction)) instruction = {};
    if (!is_64_bit(isa)) instruction = on_words(instruction);
    return instruction.opcode == Opcode::illegal ? make(Opcode::illegal, 0, 0, 0, f.bits) : instruction;
}

}  // namespace dlavp::cpu_host
