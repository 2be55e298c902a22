#include <unistd.h>

#include <array>
#include <catch2/catch.hpp>
#include <cstdio>

#include "bench.h"
#include "dlavp/support/error.h"
#include "dlavp/support/processes.h"

namespace dlavp::platform {
namespace {

struct Debugged {
    std::string transcript{};
    std::string outcome{};
};

/// Runs the bench in one process, and GDB with a script in another, at the port that the bench announces.
Debugged debug(Bench& bench, const std::string& script) {
    std::array<int, 2> announcement{};
    REQUIRE(pipe(announcement.data()) == 0);
    bench.spec.host.gdb_port = 0;
    const auto work = [&](std::size_t index) {
        if (index == 0) {
            dup2(announcement[1], STDERR_FILENO);
            return bench.fault();
        }
        std::string line;
        for (char byte = 0; read(announcement[0], &byte, 1) == 1 && byte != '\n';) line += byte;
        const std::string commands = line.substr(line.find("target remote 127.0.0.1:")) + "\n" + script + "\n";
        run_tool(
            fmt::format("gdb-multiarch -nx -batch -iex 'set debuginfod enabled off' -x '{}' '{}' > '{}' 2>&1 || true",
                        bench.folder.write("script.gdb", commands), bench.elf_path(), bench.folder.path("gdb.txt")));
        return read_text(bench.folder.path("gdb.txt"));
    };
    Debugged debugged;
    run_in_children(2, {.jobs = 2, .seconds = 120}, work, [&](std::size_t index, const ChildOutcome& outcome) {
        (index == 0 ? debugged.outcome : debugged.transcript) = outcome.value();
    });
    return debugged;
}

TEST_CASE("GDB breaks, steps, watches, and reads and writes memory and registers", "[slow]") {
    Bench bench(R"(poke DLAVP_CORE_BASE + 0x1004, 0x30
        la s1, counter; li a0, 5
        stop_here: addi a0, a0, 1
        sw a0, (s1)
        after_store: nop
        lw a1, 4(s1)
        after_load: add a0, a0, a1
        ebreak
        exit a0
        .balign 4; counter: .word 0; other: .word 0)");
    const Debugged debugged = debug(bench, R"(break *stop_here
        continue
        printf "before %d\n", $a0
        stepi
        printf "stepped %d\n", $a0
        watch *(int*)&counter
        continue
        printf "store %d\n", $pc == &after_store
        set *(int*)&other = 10
        rwatch *(int*)&other
        continue
        printf "load %d\n", $pc == &after_load
        set $a0 = 20
        x/wx 0x10001004
        monitor nvdla glb
        continue
        printf "sum %d, mstatus %x\n", $a0, $mstatus
        continue)");
    for (const char* expected :
         {"before 5", "stepped 6", "New value = 6", "store 1", "Value = 10", "load 1", "0x10001004:\t0x00000030",
          "0x10001004  S_INTR_MASK", "sum 30, mstatus 1800", "exited with code 036"}) {
        CHECK_THAT(debugged.transcript, Catch::Contains(expected));
    }
    CHECK(debugged.outcome == "no fault, but the status 30");
}

TEST_CASE("GDB reads and writes floating-point registers", "[slow]") {
    Bench bench("li t0, 0x2000; csrs mstatus, t0; li a0, 3; fcvt.s.w fa0, a0; here: fcvt.w.s a0, fa0; exit a0",
                cpu_host::Isa::rv32imafc);
    const Debugged debugged = debug(bench, "break *here\ncontinue\nprint $fa0\nset $fa0 = 9.25\ncontinue");
    CHECK_THAT(debugged.transcript, Catch::Contains("$1 = 3"));
    CHECK(debugged.outcome == "no fault, but the status 9");
}

TEST_CASE("GDB uses virtual addresses under paging", "[slow]") {
    // The supervisor sees DRAM at address 0.
    Bench bench(R"(li t0, -1; csrw pmpaddr0, t0; csrwi pmpcfg0, 0x1f
        la t0, root; srli t0, t0, 12; li t1, 8 << 60; or t0, t0, t1; csrw satp, t0
        la t0, done; csrw mtvec, t0; li t0, 0x800; csrs mstatus, t0; li t0, 0x200; csrw mepc, t0; mret
        .balign 4; done: exit a0
        .org 0x200; lw a0, 0x300(zero); ecall
        .org 0x300; .word 41
        .balign 4096; root: .dword 0x200000cf)",
                cpu_host::Isa::rv64gc);
    const Debugged debugged = debug(bench, R"(break *0x200
        continue
        printf "mode %d, value %d\n", $satp >> 60 & 15, *(int*)0x300
        set *(int*)0x300 = 42
        continue)");
    CHECK_THAT(debugged.transcript, Catch::Contains("mode 8, value 41"));
    CHECK(debugged.outcome == "no fault, but the status 42");
}

TEST_CASE("GDB is shown a trap where it happened", "[slow]") {
    Bench bench("nop; broken: lw a0, 8(zero)");
    const Debugged debugged = debug(bench, "continue\ninfo symbol $pc");
    CHECK_THAT(debugged.transcript, Catch::Contains("load access fault") && Catch::Contains("broken in section"));
    CHECK_THAT(debugged.outcome, Catch::Contains("load access fault"));
}

}  // namespace
}  // namespace dlavp::platform
