#include "dlavp/models/cpu_host/hart/encoding.h"

namespace dlavp::cpu_host {
namespace {

Instruction decode_quadrant_0(Encoding f, bool wide) {
    using enum Opcode;
    const unsigned base = 8 + f(9, 7);
    const unsigned data = 8 + f(4, 2);
    const std::uint32_t word = f(12, 10, 3) | f(6, 6, 2) | f(5, 5, 6);
    const std::uint32_t double_word = f(12, 10, 3) | f(6, 5, 6);
    const std::uint32_t stack_offset = f(12, 11, 4) | f(10, 7, 6) | f(6, 6, 2) | f(5, 5, 3);
    switch (f(15, 13)) {
        case 0:
            return make(stack_offset != 0 ? addi : illegal, data, 2, 0, stack_offset);
        case 1:
            return make(fld, first_float + data, base, 0, double_word);
        case 2:
            return make(lw, data, base, 0, word);
        case 3:
            return wide ? make(ld, data, base, 0, double_word) : make(flw, first_float + data, base, 0, word);
        case 5:
            return make(fsd, 0, base, first_float + data, double_word);
        case 6:
            return make(sw, 0, base, data, word);
        case 7:
            return wide ? make(sd, 0, base, data, double_word) : make(fsw, 0, base, first_float + data, word);
        default:
            return {};
    }
}

Instruction decode_compressed_arithmetic(Encoding f) {
    using enum Opcode;
    constexpr Opcode opcodes[] = {sub, xor_, or_, and_, subw, addw, illegal, illegal};
    const unsigned rd = 8 + f(9, 7);
    if (f(11, 10) == 2) return make(andi, rd, rd, 0, f(6, 2) | f.sign(12, 5));
    if (f(11, 10) == 3) return make(opcodes[f(12, 12, 2) | f(6, 5)], rd, rd, 8 + f(4, 2), 0);
    return make(f(11, 10) == 0 ? srli : srai, rd, rd, 0, f(12, 12, 5) | f(6, 2));
}

Instruction decode_quadrant_1(Encoding f, bool wide) {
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
            return wide ? make(rd != 0 ? addiw : illegal, rd, rd, 0, immediate) : make(jal, 1, 0, 0, jump);
        case 2:
            return make(addi, rd, 0, 0, immediate);
        case 3:
            if (immediate == 0) return {};
            if (rd != 2) return make(addi, rd, 0, 0, immediate << 12);
            return make(addi, 2, 2, 0, f(6, 6, 4) | f(5, 5, 6) | f(4, 3, 7) | f(2, 2, 5) | f.sign(12, 9));
        case 4:
            return decode_compressed_arithmetic(f);
        case 5:
            return make(jal, 0, 0, 0, jump);
        default:
            return make(f(13, 13) == 0 ? beq : bne, 0, 8 + f(9, 7), 0, branch);
    }
}

Instruction decode_quadrant_2(Encoding f, bool wide) {
    using enum Opcode;
    const unsigned rd = f(11, 7);
    const unsigned rs2 = f(6, 2);
    const bool second_form = f(12, 12) != 0;
    const std::uint32_t loaded_word = f(12, 12, 5) | f(6, 4, 2) | f(3, 2, 6);
    const std::uint32_t loaded_double = f(12, 12, 5) | f(6, 5, 3) | f(4, 2, 6);
    const std::uint32_t stored_word = f(12, 9, 2) | f(8, 7, 6);
    const std::uint32_t stored_double = f(12, 10, 3) | f(9, 7, 6);
    switch (f(15, 13)) {
        case 0:
            return make(slli, rd, rd, 0, f(12, 12, 5) | rs2);
        case 1:
            return make(fld, first_float + rd, 2, 0, loaded_double);
        case 2:
            return make(rd != 0 ? lw : illegal, rd, 2, 0, loaded_word);
        case 3:
            if (wide) return make(rd != 0 ? ld : illegal, rd, 2, 0, loaded_double);
            return make(flw, first_float + rd, 2, 0, loaded_word);
        case 4:
            if (rs2 != 0) return make(add, rd, second_form ? rd : 0, rs2, 0);
            if (rd != 0) return make(jalr, second_form ? 1 : 0, rd, 0, 0);
            return {second_form ? ebreak : illegal};
        case 5:
            return make(fsd, 0, 2, first_float + rs2, stored_double);
        case 6:
            return make(sw, 0, 2, rs2, stored_word);
        default:
            return wide ? make(sd, 0, 2, rs2, stored_double) : make(fsw, 0, 2, first_float + rs2, stored_word);
    }
}

}  // namespace

Instruction decode_compressed(Encoding f, bool wide) {
    if (f(1, 0) == 0) return decode_quadrant_0(f, wide);
    return f(1, 0) == 1 ? decode_quadrant_1(f, wide) : decode_quadrant_2(f, wide);
}

}  // namespace dlavp::cpu_host
