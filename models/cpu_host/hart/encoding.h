#pragma once

#include <cstdint>

#include "dlavp/models/cpu_host/hart/instruction.h"

// The parts of the decoder share these.
namespace dlavp::cpu_host {

struct Encoding {
    std::uint32_t bits = 0;

    /// Returns bits `high` to `low`, moved so that `low` lands at `to`.
    constexpr std::uint32_t operator()(unsigned high, unsigned low, unsigned to = 0) const {
        return (bits >> low & ((2U << (high - low)) - 1)) << to;
    }
    /// Returns bit `from`, copied to bit `to` and all above it.
    constexpr std::uint32_t sign(unsigned from, unsigned to) const { return (bits >> from & 1) != 0 ? ~0U << to : 0; }
};

constexpr Instruction make(Opcode opcode, unsigned rd, unsigned rs1, unsigned rs2, std::uint32_t immediate) {
    return {opcode, static_cast<std::uint8_t>(rd == 0 ? discarded : rd), static_cast<std::uint8_t>(rs1),
            static_cast<std::uint8_t>(rs2), static_cast<std::int32_t>(immediate)};
}

// These accept all of RV64GC, and `decode` then refuses what the hart lacks.

/// A few compressed encodings mean one thing on 32 bits and another on 64.
Instruction decode_compressed(Encoding f, bool wide);
/// Decodes the arithmetic of F and D, which is all but their loads and stores.
Instruction decode_float(Encoding f);

}  // namespace dlavp::cpu_host
