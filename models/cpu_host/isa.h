#pragma once

#include <array>
#include <cstdint>

namespace dlavp::cpu_host {

enum class Isa : std::uint8_t { rv32imc, rv32imafc, rv64gc };

struct IsaFacts {
    const char* name = "";
    const char* abi = "";  ///< This is the calling convention that uses all of its registers.
    unsigned register_bytes = 4;
    unsigned float_bytes = 0;
    bool atomics = false;
    bool supervisor = false;  ///< It has supervisor and user mode, Sv39 and PMP.
};

/// They are in the order of Isa.
inline constexpr std::array<IsaFacts, 3> isas{{
    {"rv32imc", "ilp32", 4, 0, false, false},
    {"rv32imafc", "ilp32f", 4, 4, true, false},
    {"rv64gc", "lp64d", 8, 8, true, true},
}};

constexpr const IsaFacts& facts(Isa isa) { return isas[static_cast<std::size_t>(isa)]; }
constexpr bool is_64_bit(Isa isa) { return facts(isa).register_bytes == 8; }

}  // namespace dlavp::cpu_host
