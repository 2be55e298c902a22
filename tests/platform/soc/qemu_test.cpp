#include <array>
#include <catch2/catch.hpp>
#include <cstring>
#include <random>

#include "bench.h"
#include "dlavp/support/error.h"
#include "dlavp/support/processes.h"

namespace dlavp::platform {
namespace {

using cpu_host::Isa;

/// The state has the bytes that loads and stores use, and then a log of eight bytes for each value.
constexpr unsigned scratch_bytes = 512;
constexpr unsigned stretches = 400;
constexpr unsigned state_bytes = scratch_bytes + stretches * 192 * 8;

/// Writes random instructions. The assembler compresses what it can, so half of the operands suit the compressed forms.
/// sp and s1 point at the scratch bytes, and gp at the log.
class StreamWriter {
public:
    StreamWriter(unsigned seed, Isa isa)
        : random_(seed), wide_(is_64_bit(isa)), has_floats_(facts(isa).float_bytes != 0) {}

    std::string program() {
        std::string text = has_floats_ ? "li t0, 0x2000; csrs mstatus, t0\n" : "";
        for (unsigned f = 0; has_floats_ && f < 32; ++f) text += load_float(f, false) + "\n";
        for (unsigned x = 1; x < 32; ++x) text += is_pointer(x) ? "" : fmt::format("li x{}, {}\n", x, value());
        for (unsigned stretch = 0; stretch < stretches; ++stretch) {
            for (int count = 0; count < 25; ++count) {
                text += (has_floats_ && below(2) == 0 ? extension_instruction() : instruction()) + "\n";
            }
            for (unsigned x = 0; x < 32; ++x) text += fmt::format("{} x{}, {}(gp)\n", wide_ ? "sd" : "sw", x, 8 * x);
            text += "addi gp, gp, 256\n";
        }
        return text;
    }

    /// Tries one instruction after another, each under a random privilege, page, protection and delegation, and logs
    /// the trap that ends it. User mode runs the code through an alias, 1 GiB above the supervisor's.
    std::string privileged_program() {
        std::string text = R"(j begin
            .balign 4; in_machine: csrr a2, mcause; csrr a3, mepc; csrr a4, mtval; csrr a5, mstatus; jr s2
            .balign 4; in_supervisor: csrr a6, scause; csrr a7, sepc; csrr s3, sstatus; ecall
            .pushsection .data; .balign 4096
            root: .zero 4096; middle: .zero 4096; leaves: .zero 4096; pages: .fill 2048, 4, 0x73
            .popsection
            begin: la t0, in_machine; csrw mtvec, t0; la t0, in_supervisor; csrw stvec, t0
            la s4, root; la s5, leaves; la s6, pages; srli s6, s6, 2
            li t0, 0x200000cf; sd t0, 16(s4); li t0, 0x200000df; sd t0, 24(s4)
            la t1, middle; srli t0, t1, 2; addi t0, t0, 1; sd t0, (s4); srli t0, s5, 2; addi t0, t0, 1; sd t0, (t1)
            srli t0, s4, 12; li t1, 8 << 60; or t0, t0, t1; csrw satp, t0
            addi t0, s6, 511; csrw pmpaddr0, t0; li t0, -1; csrw pmpaddr1, t0
            )";
        for (unsigned trial = 0; trial < 4 * stretches; ++trial) text += privileged_trial();
        return text + "csrw mie, zero\n";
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
    std::uint64_t value() {
        const unsigned bits = wide_ ? 64 : 32;
        const unsigned power = below(4) == 0 ? 31 + 32 * below(2) : below(bits + 8);
        const std::uint64_t base = power < bits ? std::uint64_t{1} << power : 0;
        return (below(3) == 0 ? random_() : base + below(3) - 1) & UINT64_MAX >> (64 - bits);
    }

    /// Exponents crowd around one, the limits of the format and those of integers. Fractions have long runs.
    std::string load_float(unsigned f, bool is_double) {
        const unsigned fraction_bits = is_double ? 52 : 23;
        const std::uint64_t bias = is_double ? 1023 : 127;
        const std::uint64_t exponents[] = {0, 0, 1, bias / 2, bias - 1, bias - 1, bias, bias + 30, bias + 62, 2 * bias};
        const std::uint64_t exponent = exponents[below(std::size(exponents))] + below(2);
        const std::uint64_t fractions[] = {0,         0,        UINT64_MAX << below(52), UINT64_MAX >> below(64),
                                           random_(), random_()};
        const std::uint64_t fraction = fractions[below(std::size(fractions))] % (std::uint64_t{1} << fraction_bits);
        const std::uint64_t bits = (below(2) * (2 * bias + 2) + exponent) << fraction_bits | fraction;
        return fmt::format("li t0, {}; fmv.{}.x f{}, t0; ", bits, is_double ? 'd' : 'w', f);
    }

    std::string float_operation(char format, unsigned a, unsigned b, unsigned c) {
        const char* rounding = one_of({"rne", "rtz", "rdn", "rup", "rmm", "dyn", "dyn", "rne"});
        const char* integer = wide_ ? one_of({"w", "wu", "l", "lu"}) : one_of({"w", "wu"});
        const bool exact = format == 'd' && integer[0] == 'w';
        switch (below(wide_ ? 10 : 9)) {
            case 0:
            case 1:
                return fmt::format("{}.{} fa0, f{}, f{}, {}", one_of({"fadd", "fsub", "fmul", "fdiv"}), format, a, b,
                                   rounding);
            case 2:
                return fmt::format("{}.{} fa0, f{}, f{}, f{}, {}", one_of({"fmadd", "fmsub", "fnmadd", "fnmsub"}),
                                   format, a, b, c, rounding);
            case 3:
                return fmt::format("fmul.{0} fa0, f{1}, f{2}; fmsub.{0} fa0, f{1}, f{2}, fa0, {3}", format, a, b,
                                   rounding);
            case 4:
                return fmt::format("fsqrt.{0} fa0, f{1}, {2}; fclass.{0} a0, f{1}", format, a, rounding);
            case 5:
                return fmt::format("{}.{} fa0, f{}, f{}", one_of({"fmin", "fmax", "fsgnj", "fsgnjn", "fsgnjx"}), format,
                                   a, b);
            case 6:
                return fmt::format("{}.{} a0, f{}, f{}", one_of({"feq", "flt", "fle"}), format, a, b);
            case 7:
                return fmt::format("fcvt.{}.{} a0, f{}, {}", integer, format, a, rounding);
            case 8:
                return fmt::format("li a0, {}; fcvt.{}.{} fa0, a0{}{}", value(), format, integer, exact ? "" : ", ",
                                   exact ? "" : rounding);
            default:
                return format == 'd' ? fmt::format("fcvt.s.d fa0, f{}, {}", a, rounding)
                                     : fmt::format("fcvt.d.s fa0, f{}", a);
        }
    }

    /// Writes one of A, F or D, or what only RV64 has. Floating point logs its results and flags at once.
    std::string extension_instruction() {
        const bool is_double = wide_ && below(2) == 0;
        const char size = is_double ? 'd' : 'w';
        const unsigned rd = target();
        const unsigned rs = source();
        const unsigned a = below(32), b = below(32), c = below(32);
        switch (below(wide_ ? 10 : 7)) {
            case 0:
                return fmt::format("amo{}.{} x{}, x{}, (s1)",
                                   one_of({"add", "swap", "and", "or", "xor", "min", "max", "minu", "maxu"}), size, rd,
                                   rs);
            case 1:
                return fmt::format("lr.{0} x{1}, (s1); sc.{0} a0, x{2}, (s1); sc.{0} a1, x{1}, (s1)", size, rd, rs);
            case 2:
                return fmt::format("f{}{} f{}, {}({}); fmv.x.{} x{}, f{}", one_of({"l", "s"}), size, rs, 8 * a,
                                   one_of({"sp", "s1"}), size, rd, rs);
            case 7:
                return fmt::format("{}w x{}, x{}, x{}",
                                   one_of({"add", "sub", "sll", "srl", "sra", "mul", "div", "divu", "rem", "remu"}), rd,
                                   below(2) == 0 ? rd : a, rs);
            case 8:
                return fmt::format("{}iw x{}, x{}, {}", one_of({"add", "sll", "srl", "sra"}), rd,
                                   below(2) == 0 ? rd : rs, a);
            case 9:
                return fmt::format("{} x{}, {}({})", one_of({"ld", "sd", "lwu"}), rd, 8 * below(63) + a / 30,
                                   one_of({"sp", "s1"}));
            default:
                std::string text = fmt::format("li t0, {}; csrw fcsr, t0; ", 32 * (below(8) % 5) + below(2));
                for (const unsigned f : {a, b, c}) text += below(8) == 0 ? "" : load_float(f, is_double);
                return text + float_operation(is_double ? 'd' : 's', a, b, c) +
                       fmt::format("; fs{} fa0, (gp); s{} a0, 8(gp); csrr t0, fcsr; sw t0, 16(gp); addi gp, gp, 24",
                                   wide_ ? 'd' : 'w', wide_ ? 'd' : 'w');
        }
    }

    std::string privileged_trial() {
        constexpr unsigned machine = 3;
        constexpr unsigned fs_sum_mxr_tvm_tsr = 0x5c6000, interrupt_enables = 0xa2, mprv = 0x20000;
        const unsigned privilege = std::array{0U, 1U, machine}[below(3)];
        const unsigned status = (random_() & (fs_sum_mxr_tvm_tsr | interrupt_enables)) | privilege << 11;
        const auto leaf = [&] { return below(256) | (below(8) == 0 ? 0 : 3); };
        const char* access = one_of({"ld a0, (a1)", "sd s4, 64(a1)", "lw a0, 30(a1)", "lr.d a0, (a1)", "jr a1"});
        const char* other = one_of({"csrr a0, sscratch", "csrr a0, mscratch", "csrr a0, satp", "sfence.vma", "ebreak",
                                    "csrr zero, cycle", "csrr zero, instret", "fmv.w.x f0, zero", "csrr a0, sip"});
        // A leaf that grants nothing points at a table, where QEMU ignores the reserved bits.
        const unsigned first = leaf() | (below(2) == 0 ? 2 : 8);
        std::string text = fmt::format(
            "addi t0, s6, {}; sd t0, 8(s5); li t0, {}; csrw pmpcfg0, t0; sfence.vma; li t0, {}; csrw medeleg, t0\n"
            "csrwi mcounteren, {}; csrwi scounteren, {}; li t0, {}; csrw mstatus, t0\n",
            first, 0x1f18 | std::array{7, 7, 7, 5, 4, 3, 1, 0}[below(8)], random_() & 0xb1ae, below(8), below(8),
            status);
        const bool interrupts = below(4) == 0;
        for (const char* name : {"mideleg", "mie", "mip"}) {
            // QEMU orders simultaneous interrupts by their numbers, so only one is raised.
            text += fmt::format("li t0, {}; csrw {}, t0; ", interrupts ? 2U << 4 * below(3) : 0, name);
        }
        text += fmt::format("li a0, 0; li a1, {}; li a6, 0; li a7, 0; li s3, 0; la s2, 2f; la t0, 1f; li t1, {}\n",
                            below(8) == 0 ? std::array{0x2000ULL, 1ULL << 38}[below(2)] : 0x1000,
                            privilege == 0 ? 1 << 30 : 0);
        const bool jumps = access[0] == 'j';
        text += fmt::format(
            "add t0, t0, t1; csrw mepc, t0; mret; 1: {}{}; ecall\n",
            privilege == machine && !jumps ? fmt::format("li t0, {}; csrs mstatus, t0; ", mprv | below(2) << 11) : "",
            below(3) == 0 || (privilege == machine && jumps) ? other : access);
        // For the causes below 4 the specification lets mtval be zero.
        text += "2: csrw mstatus, zero; li t0, 4; bgeu a2, t0, 3f; li a4, 0; 3: ld a1, 8(s5)\n";
        for (const char* name : {"a0", "a1", "a2", "a3", "a4", "a5", "a6", "a7", "s3"}) {
            text += fmt::format("sd {}, (gp); addi gp, gp, 8; ", name);
        }
        return text + "\n";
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
                return three(one_of({"slli", "srli", "srai"}), below(wide_ ? 64 : 32));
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

    std::mt19937_64 random_;
    bool wide_;
    bool has_floats_;
};

void compare_with_qemu(Isa isa, const std::string& program) {
    // QEMU's virt board starts firmware with an address in a1, and has a UART and a power switch.
    Bench bench(
        fmt::format("csrw mscratch, zero; la t0, on_qemu; sw a1, (t0); la sp, state; mv s1, sp; addi gp, sp, {}\n",
                    scratch_bytes) +
            program +
            fmt::format(R"(
        lw a1, on_qemu; bnez a1, 1f; exit zero
        1: la a0, state; sub a1, gp, a0; li a2, 0x10000000
        2: lbu a3, (a0); sb a3, (a2); addi a0, a0, 1; addi a1, a1, -1; bnez a1, 2b
        poke 0x100000, 0x5555; j .
        .data; .balign 4096; on_qemu: .dword 0; state: .zero {0})",
                        state_bytes),
        isa);
    bench.spec.host.handles_exceptions = true;
    const std::string log = bench.folder.path("uart.bin");
    run_tool(
        fmt::format("timeout 60 qemu-system-riscv{0} -cpu rv{0},h=false -M virt -m 32M -nodefaults -display none "
                    "-bios '{1}' -serial 'file:{2}'",
                    is_64_bit(isa) ? 64 : 32, bench.elf_path(), log));
    const Bytes expected = read_file(log);
    const std::string found = run_in_child([&] {
        bench.run();
        const auto state = bench.memory_at("state", state_bytes);
        return std::string(state.begin(), state.end());
    });
    REQUIRE(expected.size() > stretches * 256);
    REQUIRE(expected.size() <= state_bytes);
    for (std::size_t at = 0; at < expected.size(); at += 8) {
        if (std::memcmp(&expected[at], &found[at], 8) == 0) continue;
        std::uint64_t theirs = 0, ours = 0;
        std::memcpy(&theirs, &expected[at], sizeof theirs);
        std::memcpy(&ours, &found[at], sizeof ours);
        FAIL(fmt::format("value {} of the state is {:#x}, and on QEMU {:#x}", at / 8, ours, theirs));
    }
}

TEST_CASE("random instruction streams leave the same state as on QEMU", "[slow]") {
    const Isa isa = GENERATE(Isa::rv32imc, Isa::rv32imafc, Isa::rv64gc);
    const unsigned seed = GENERATE(1, 2, 3, 4);
    INFO(facts(isa).name << ", seed " << seed);
    compare_with_qemu(isa, StreamWriter(seed, isa).program());
}

TEST_CASE("random privileges, pages and protections trap as on QEMU", "[slow]") {
    const unsigned seed = GENERATE(1, 2);
    INFO("seed " << seed);
    compare_with_qemu(Isa::rv64gc, StreamWriter(seed, Isa::rv64gc).privileged_program());
}

}  // namespace
}  // namespace dlavp::platform
