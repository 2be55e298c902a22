#include <catch2/catch.hpp>
#include <random>

#include "bench.h"
#include "dlavp/support/error.h"
#include "dlavp/support/processes.h"

namespace dlavp::platform {
namespace {

/// The bytes that loads and stores use, and then a log of all registers after each stretch of instructions.
constexpr unsigned scratch_bytes = 512;
constexpr unsigned stretches = 400;
constexpr unsigned state_bytes = scratch_bytes + stretches * 32 * 4;

/// Writes random RV32IMC. The assembler compresses what it can, so half of the operands suit the compressed forms.
/// sp and s1 point at the scratch bytes, and gp at the log.
class StreamWriter {
public:
    explicit StreamWriter(unsigned seed) : random_(seed) {}

    std::string program() {
        std::string text = "la sp, state; mv s1, sp; addi gp, sp, " + std::to_string(scratch_bytes) + "\n";
        for (unsigned x = 1; x < 32; ++x) text += is_pointer(x) ? "" : fmt::format("li x{}, {}\n", x, value());
        for (unsigned stretch = 0; stretch < stretches; ++stretch) {
            for (int count = 0; count < 25; ++count) text += instruction() + "\n";
            for (unsigned x = 0; x < 32; ++x) text += fmt::format("sw x{}, {}(gp)\n", x, 4 * x);
            text += "addi gp, gp, 128\n";
        }
        return text;
    }

private:
    static bool is_pointer(unsigned x) { return x == 2 || x == 3 || x == 9; }
    unsigned below(unsigned bound) { return random_() % bound; }
    int around_zero(unsigned bits) { return static_cast<int>(below(1U << bits)) - (1 << (bits - 1)); }
    const char* one_of(std::initializer_list<const char*> names) { return names.begin()[below(names.size())]; }

    unsigned source() { return below(2) == 0 ? 8 + below(8) : below(32); }
    unsigned target() {
        const unsigned x = source();
        return is_pointer(x) ? 10 : x;
    }
    /// Crowded around powers of two, zero and the limits.
    std::uint32_t value() {
        if (below(3) == 0) return random_();
        const auto base = static_cast<std::uint32_t>(std::uint64_t{1} << std::min(below(44), 31 + below(2)));
        return base + below(3) - 1;
    }

    std::string memory_access() {
        const bool word = below(2) == 0;
        const char* name = word ? one_of({"lw", "sw"}) : one_of({"lb", "lbu", "lh", "lhu", "lw", "sb", "sh", "sw"});
        const unsigned data = target();
        const unsigned offset = word ? 4 * below(64) : below(scratch_bytes - 3);
        return fmt::format("{} x{}, {}({})", name, data, offset, one_of({"sp", "s1"}));
    }

    std::string jump(unsigned rd, unsigned rs1, unsigned rs2) {
        const unsigned distance = 2 + 2 * below(below(8) == 0 ? 1000 : 100);
        const std::string skipped = fmt::format("; xori a0, a0, 1; j 1f; .zero {}; 1:", distance);
        switch (below(5)) {
            case 0:
                return fmt::format("{} x{}, 1f{}", one_of({"beqz", "bnez"}), rs1, skipped);
            case 1:
                return fmt::format("jal x{}, 1f{}", below(2) == 0 ? 1 : rd, skipped);
            case 2:
                return fmt::format("la t0, 1f + 1; jalr {}, t0{}", one_of({"ra", "t0", "zero"}), skipped);
            case 3:
                return fmt::format("li a1, 3; 2: addi a1, a1, -1; add a2, a2, a1{} bnez a1, 2b", skipped);
            default:
                return fmt::format("{} x{}, x{}, 1f{}", one_of({"beq", "bne", "blt", "bge", "bltu", "bgeu"}), rs1, rs2,
                                   skipped);
        }
    }

    std::string instruction() {
        const unsigned rd = target();
        const unsigned rs1 = below(2) == 0 ? rd : source();
        const unsigned rs2 = source();
        const int immediate = around_zero(below(2) == 0 ? 6 : 12);
        const unsigned shift = below(32);
        const auto three = [&](const char* name, const auto& last) {
            return fmt::format("{} x{}, x{}, {}", name, rd, rs1, last);
        };
        const std::string second = fmt::format("x{}", rs2);
        switch (below(12)) {
            case 0:
                return three(one_of({"add", "sub", "sll", "slt", "sltu", "xor", "srl", "sra", "or", "and"}), second);
            case 1:
                return three(one_of({"mul", "mulh", "mulhsu", "mulhu", "div", "divu", "rem", "remu"}), second);
            case 2:
                return three(one_of({"addi", "slti", "sltiu", "xori", "ori", "andi"}), immediate);
            case 3:
                return three(one_of({"slli", "srli", "srai"}), shift);
            case 4:
                return fmt::format("{} x{}, {}", one_of({"lui", "auipc"}), rd, immediate & 0xfffff);
            case 5:
                return fmt::format("{} x{}, mscratch, x{}", one_of({"csrrw", "csrrs", "csrrc"}), rd, rs2);
            case 6:
                return fmt::format("{} x{}, mscratch, {}", one_of({"csrrwi", "csrrsi", "csrrci"}), rd, shift);
            case 7:
                return fmt::format("addi sp, sp, {}; addi x{}, sp, {}; mv sp, s1", 16 * around_zero(6), rd,
                                   32 * shift + 4 * (rs2 % 8));
            case 8:
                return jump(rd, rs1, rs2);
            case 9:
                return memory_access();
            case 10:
                return memory_access();
            default:
                return fmt::format("li x{}, {}", rd, value());
        }
    }

    std::mt19937 random_;
};

TEST_CASE("random instruction streams leave the same state as on QEMU", "[slow]") {
    const unsigned seed = GENERATE(1, 2, 3, 4);
    // QEMU's virt board starts firmware with an address in a1, and has a UART and a power switch.
    Bench bench("csrw mscratch, zero; la t0, on_qemu; sw a1, (t0)\n" + StreamWriter(seed).program() +
                fmt::format(R"(
        lw a1, on_qemu; bnez a1, 1f; exit zero
        1: la a0, state; li a1, {0}; li a2, 0x10000000
        2: lbu a3, (a0); sb a3, (a2); addi a0, a0, 1; addi a1, a1, -1; bnez a1, 2b
        poke 0x100000, 0x5555; j .
        .data; .balign 4096; on_qemu: .word 0; state: .zero {0})",
                            state_bytes));
    const std::string log = bench.folder.path("uart.bin");
    run_tool(fmt::format(
        "timeout 120 qemu-system-riscv32 -M virt -m 32M -nodefaults -display none -bios '{}' -serial 'file:{}'",
        bench.elf_path(), log));
    const Bytes expected = read_file(log);
    const std::string found = run_in_child([&] {
        bench.run();
        const auto state = bench.memory_at("state", state_bytes);
        return std::string(state.begin(), state.end());
    });
    REQUIRE(expected.size() == state_bytes);
    const Bytes ours(found.begin(), found.end());
    INFO("seed " << seed);
    CHECK(std::mismatch(ours.begin(), ours.end(), expected.begin()).first - ours.begin() == state_bytes);
}

}  // namespace
}  // namespace dlavp::platform
