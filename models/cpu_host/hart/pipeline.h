#pragma once

#include "dlavp/models/cpu_host/hart/instruction.h"

// An in-order pipeline that issues one instruction a cycle, and predicts that backward branches are taken.
namespace dlavp::cpu_host::pipeline {

inline constexpr unsigned load_use_stall = 1;
inline constexpr unsigned multiply_use_stall = 2;
inline constexpr unsigned divide_cycles = 18;    ///< It does two bits a cycle, and is not pipelined.
inline constexpr unsigned redirect_bubble = 1;   ///< The target is known in decode.
inline constexpr unsigned mispredict_stall = 2;  ///< The target is known in execute.

/// The cycles until `next` can follow, cache misses and branches apart.
constexpr unsigned cycles(const Instruction& instruction, const Instruction& next) {
    const Opcode opcode = instruction.opcode;
    const bool used = instruction.rd == next.rs1 || instruction.rd == next.rs2;
    if (is_load(opcode) && used) return 1 + load_use_stall;
    if (within(opcode, Opcode::mul, Opcode::mulhu) && used) return 1 + multiply_use_stall;
    if (within(opcode, Opcode::div, Opcode::remu)) return divide_cycles;
    if (opcode == Opcode::jal) return 1 + redirect_bubble;
    if (opcode == Opcode::jalr || opcode == Opcode::mret) return 1 + mispredict_stall;
    return 1;
}

constexpr unsigned branch_stall(bool backward, bool taken) {
    if (backward != taken) return mispredict_stall;
    return taken ? redirect_bubble : 0;
}

}  // namespace dlavp::cpu_host::pipeline
