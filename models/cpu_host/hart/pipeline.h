#pragma once

#include "dlavp/models/cpu_host/hart/float_unit.h"
#include "dlavp/models/cpu_host/hart/instruction.h"

// An in-order pipeline that issues one instruction a cycle, and predicts that backward branches are taken.
namespace dlavp::cpu_host::pipeline {

inline constexpr unsigned load_use_stall = 1;
inline constexpr unsigned multiply_use_stall = 2;
inline constexpr unsigned float_use_stall = 3;
inline constexpr unsigned atomic_cycles = 3;
inline constexpr unsigned redirect_bubble = 1;   ///< The target is known in decode.
inline constexpr unsigned mispredict_stall = 2;  ///< The target is known in execute.
inline constexpr unsigned walk_step_cycles = 3;  ///< Each level of a page walk takes this, if it hits the data cache.

/// Dividers find two bits a cycle, and are not pipelined.
constexpr unsigned divide_cycles(unsigned bits) { return 2 + (bits + 1) / 2; }

inline unsigned float_cycles(FloatOperation operation, bool used) {
    using enum FloatOperation::Kind;
    if (operation.kind == divide || operation.kind == square_root) {
        constexpr int leading_and_rounding_bits = 3;
        const ieee::Format format = operation.is_double ? ieee::binary64 : ieee::binary32;
        return divide_cycles(format.fraction_bits + leading_and_rounding_bits);
    }
    return used && operation.kind < copy_sign ? 1 + float_use_stall : 1;
}

/// Returns the cycles until `next` can follow, cache misses and branches apart.
inline unsigned cycles(const Instruction& instruction, const Instruction& next) {
    const Opcode opcode = instruction.opcode;
    const bool used = instruction.rd == next.rs1 || instruction.rd == next.rs2 ||
                      (next.opcode == Opcode::floating && instruction.rd == float_operation(next).rs3);
    if (is_load(opcode) && used) return 1 + load_use_stall;
    if (within(opcode, Opcode::mul, Opcode::mulhuw) && used) return 1 + multiply_use_stall;
    if (within(opcode, Opcode::div, Opcode::remuw)) return divide_cycles(opcode < Opcode::divw ? 64 : 32);
    if (is_atomic(opcode)) return atomic_cycles;
    if (opcode == Opcode::floating) return float_cycles(float_operation(instruction), used);
    if (opcode == Opcode::jal) return 1 + redirect_bubble;
    if (opcode == Opcode::jalr || opcode == Opcode::mret || opcode == Opcode::sret) return 1 + mispredict_stall;
    return 1;
}

constexpr unsigned branch_stall(bool backward, bool taken) {
    if (backward != taken) return mispredict_stall;
    return taken ? redirect_bubble : 0;
}

}  // namespace dlavp::cpu_host::pipeline
