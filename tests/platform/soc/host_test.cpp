#include <catch2/catch.hpp>

#include "bench.h"
#include "dlavp/support/error.h"
#include "dlavp/support/processes.h"

namespace dlavp::platform {
namespace {

using Catch::Contains;

/// The cycles that some lines take once they are in the cache.
std::uint64_t warm_cycles(const std::string& lines, const std::function<void(SocSpec&)>& change = {}) {
    const auto between_marks = [&](const std::string& body) {
        Bench bench("li s0, 2; la s1, data; again: mark\n" + body +
                    "\nmark; addi s0, s0, -1; bnez s0, again; exit zero; .balign 64; data: .word 0");
        if (change) change(bench.spec);
        return from_message<std::uint64_t>(run_in_child([&] {
            bench.run();
            return to_message(bench.marks.at(3) - bench.marks.at(2));
        }));
    };
    static const std::uint64_t marker = between_marks("");
    return between_marks(lines) - (change ? between_marks("") : marker);
}

TEST_CASE("the pipeline stalls as the manual says", "[slow]") {
    const auto [lines, cycles] = GENERATE(table<std::string, std::uint64_t>({
        {"add a0, a0, a1; add a0, a0, a1", 2},
        {"lw a0, (s1); add a2, a1, a1", 2},
        {"lw a0, (s1); add a2, a1, a0", 3},
        {"mul a0, a1, a1; add a2, a0, a0", 4},
        {"div a0, a1, a1", 18},
        {"j 1f; nop; 1:", 2},
        {"bnez zero, 1f; nop; 1:", 2},
        {"beqz zero, 1f; nop; 1:", 3},
        {"li a0, 3; 1: addi a0, a0, -1; bnez a0, 1b", 1 + 3 + 3 + 4},
    }));
    INFO(lines);
    CHECK(warm_cycles(lines) == cycles);
}

TEST_CASE("a cache miss costs the memory's latency and a line's beats") {
    Bench bench(
        "la s1, data; .balign 64; mark; lw a0, (s1); mark; lw a0, 60(s1); mark; exit zero; .balign 64; data: .zero 64");
    bench.spec.dram.latency = 100;
    bench.run();
    CHECK((bench.marks[1] - bench.marks[0]) - (bench.marks[2] - bench.marks[1]) == 100 + 64 / 8 - 1);
}

TEST_CASE("an ideal host pays only for the cores' registers", "[slow]") {
    const auto ideal = [](SocSpec& spec) { spec.host.ideal = true; };
    CHECK(warm_cycles("div a0, a1, a1; li t0, DLAVP_CORE_BASE + 0x1004; sw zero, (t0); lw a0, (t0)", ideal) == 4 + 18);
}

TEST_CASE("a host that is untimed pays for neither its work nor its cache misses") {
    Bench bench("la s1, data; mark; div a0, a1, a1; lw a0, (s1); mark; exit zero; .balign 64; data: .zero 64");
    bench.spec.dram.latency = 100;
    bench.untimed = true;
    bench.run();
    CHECK(bench.marks == std::vector<std::uint64_t>{0, 0});
}

TEST_CASE("the operator speed-up divides the time between an operator's markers") {
    Bench bench(R"(mark; poke DLAVP_CONTROL_BASE + DLAVP_CONTROL_OPERATOR_START, 0
        li a0, 100000; 1: addi a0, a0, -1; bnez a0, 1b
        poke DLAVP_CONTROL_BASE + DLAVP_CONTROL_OPERATOR_END, 0; mark; exit zero)");
    bench.spec.host.operator_speedup = 10;
    bench.run();
    CHECK(bench.marks[1] - bench.marks[0] == Approx(30000).margin(60));
}

TEST_CASE("the timer interrupts busy and sleeping firmware on time, at the host's clock") {
    Bench bench(R"(la t0, handler; csrw mtvec, t0; li t0, 0x80; csrw mie, t0; csrsi mstatus, 8
        poke DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_LOW, 50000
        poke DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_HIGH, 0
        1: beqz s0, 1b
        poke DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_LOW, 900000
        wfi
        exit s0
        .balign 4
        handler: mark; csrr s0, mcause; poke DLAVP_TIMER_BASE + DLAVP_TIMER_COMPARE_LOW, -1; mret)");
    bench.spec.host.clock = bus::Clock::from_hertz(500'000'000);
    CHECK(bench.run() == 0x80000007);
    REQUIRE(bench.marks.size() == 2);
    CHECK(bench.marks[0] - 100'000 < 100);
    CHECK(bench.marks[1] - 1'800'000 < 20);
}

TEST_CASE("a core's interrupt reaches the host through the controller") {
    Bench bench(R"(li t0, 0x800; csrw mie, t0
        poke DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE, 3
        poke DLAVP_CORE_BASE + DLAVP_CORE_SIZE + 0x1008, 1
        wfi
        li t0, DLAVP_INTERRUPT_BASE; lw a0, DLAVP_INTERRUPT_PENDING(t0); exit a0)");
    bench.spec.cores = 2;
    CHECK(bench.run() == 2);
}

TEST_CASE("counters, console, profile and freshly written code work") {
    Bench bench(R"(csrr s0, minstret; jal work; csrr s1, minstret; sub s0, s1, s0
        poke DLAVP_CONSOLE_BASE, 'h'; poke DLAVP_CONSOLE_BASE, 'i'
        jal patched; lhu t0, replacement; sh t0, patched, t1; fence.i; jal patched
        exit s0
        work: li a0, 1000; 1: addi a0, a0, -1; bnez a0, 1b; ret
        patched: c.nop; ret
        replacement: c.addi s0, 10)");
    CHECK(bench.run() == 2004 + 10);
    CHECK(bench.system->console() == "hi");
    const cpu_host::FunctionCost top = bench.system->profile().at(0);
    CHECK(top.name == "work");
    CHECK(top.instructions == 2002);
    CHECK(top.cycles == Approx(3005).margin(40));
}

TEST_CASE("faults name their cause and place", "[slow]") {
    const auto [lines, message] = GENERATE(table<std::string, std::string>({
        {"lw a0, 8(zero)", "trap at 0x80000002 (broken+0x0): load access fault: a bus error at 0x8"},
        {"li a0, DLAVP_TIMER_BASE; sh a0, (a0)", "store access fault: a bus error at 0x2000000"},
        {".word 0x00007053", "(broken+0x0): illegal instruction"},
        {"csrw cycle, a0", "(broken+0x0): illegal instruction"},
        {"jalr zero", "instruction access fault: no memory at 0x0; the return address is 0x80000006 (broken+0x4)"},
        {"ecall", "no handler in mtvec"},
        {"wfi", "deadlock: the firmware waits for an interrupt at 0x80000006 (broken+0x4)"},
        {"j .", "deadlock: the firmware is in a loop that cannot end at 0x80000002 (broken+0x0)"},
        {"li t0, DLAVP_CORE_BASE + 0x100c; 1: lw a0, (t0); beqz a0, 1b", "core 0: no unit is enabled"},
        {"1: addi a0, a0, 1; j 1b", "runaway firmware: it is at 0x80000002 (broken+0x0) after 20,000,000"},
        {"la a0, 1f; li t0, DLAVP_CONTROL_BASE; sw a0, DLAVP_CONTROL_FAULT(t0); 1: .asciz \"oh\"", "fault: oh"},
    }));
    Bench bench("nop; broken: " + lines + "; .balign 2; nop");
    bench.spec.host.instruction_limit = 20'000'000;
    bench.spec.host.ideal = lines == "j .";
    // Traffic that never ends must not hide a deadlock.
    if (lines == "wfi") bench.spec.traffic.emplace_back();
    CHECK_THAT(run_in_child([&] { return bench.fault(); }), Contains(message));
}

TEST_CASE("a handler that never clears its interrupt is named as a storm") {
    Bench bench(R"(la t0, handler; csrw mtvec, t0; li t0, 0x800; csrw mie, t0; csrsi mstatus, 8
        poke DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE, 1
        poke DLAVP_CORE_BASE + 0x1008, 1
        1: wfi; j 1b
        .balign 4; handler: addi s0, s0, 1; mret)");
    CHECK_THAT(bench.fault(), Catch::StartsWith("interrupt storm") && Contains("(handler+0x0)") && Contains("core 0"));
}

TEST_CASE("a TLB miss costs a step for each level of the page table") {
    // With MPRV only the loads are translated. The first pass fills the caches.
    Bench bench(R"(li t0, -1; csrw pmpaddr0, t0; csrwi pmpcfg0, 0x1f; li s0, 2; li s1, 0x20800
        la t1, root; srli t0, t1, 2; addi t0, t0, 0x401; sd t0, (t1); addi t0, t0, 0x400; sd t0, middle, t2
        srli t0, t1, 12; li t1, 8 << 60; or t0, t0, t1; csrw satp, t0
        again: sfence.vma; mark
        csrs mstatus, s1; ld a0, 64(zero); csrc mstatus, s1; mark
        csrs mstatus, s1; ld a0, 64(zero); csrc mstatus, s1; mark
        addi s0, s0, -1; bnez s0, again; exit zero
        .balign 4096; root: .zero 4096; middle: .zero 4096; .dword 0x200000c3)",
                cpu_host::Isa::rv64gc);
    bench.run();
    CHECK((bench.marks.at(4) - bench.marks.at(3)) - (bench.marks.at(5) - bench.marks.at(4)) == 3 * 3);
}

TEST_CASE("firmware may handle its own exceptions") {
    Bench bench(
        "la t0, 1f; csrw mtvec, t0; lw a0, 24(zero); .balign 4; 1: csrr a0, mcause; csrr a1, mtval; add a0, a0, a1; "
        "exit a0");
    bench.spec.host.handles_exceptions = true;
    CHECK(bench.run() == 5 + 24);
}

TEST_CASE("the link copies both ways at its bandwidth, while the host goes on") {
    Bench bench(R"(li t0, 0x800; csrw mie, t0
        poke DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE, 1 << DLAVP_INTERRUPT_LINK_BIT
        poke 0x80100000 + 99996, 77
        poke DLAVP_LINK_BASE + DLAVP_LINK_HOST_ADDRESS, 0x80100000
        poke DLAVP_LINK_BASE + DLAVP_LINK_CARD_ADDRESS, 0x80200000
        mark; poke DLAVP_LINK_BASE + DLAVP_LINK_TO_CARD, 100000; mark; wfi; mark
        poke DLAVP_LINK_BASE + DLAVP_LINK_CLEAR, 0
        poke DLAVP_LINK_BASE + DLAVP_LINK_HOST_ADDRESS, 0x80300000
        poke DLAVP_LINK_BASE + DLAVP_LINK_TO_HOST, 100000; wfi
        li t0, 0x80300000 + 99996; lw a0, (t0); exit a0)");
    bench.spec.link = devices::LinkSpec{.bytes_per_second = 2'000'000'000, .latency = 3000 * bus::nanosecond};
    CHECK(bench.run() == 77);
    CHECK(bench.marks[1] - bench.marks[0] < 100);
    CHECK(bench.marks[2] - bench.marks[0] == Approx(50'000 + 3000).margin(250));
    CHECK(bench.system->memory(0x80200000 + 99996, 1, Soc::Side::card)[0] == 77);
    CHECK(bench.system->memory(0x80200000 + 99996, 1, Soc::Side::host)[0] == 0);
}

TEST_CASE("traffic that always wins is reported, not waited for") {
    Bench bench(R"(poke DLAVP_LINK_BASE + DLAVP_LINK_HOST_ADDRESS, 0x80100000
        poke DLAVP_LINK_BASE + DLAVP_LINK_CARD_ADDRESS, 0x80100000
        poke DLAVP_LINK_BASE + DLAVP_LINK_TO_HOST, 100000; wfi)");
    bench.spec.link = devices::LinkSpec{};
    bench.spec.interconnect.arbitration = interconnect::Arbitration::priority;
    bench.spec.traffic.push_back(
        {.traffic = {.bytes_per_second = 100'000'000'000, .request_bytes = 8192, .outstanding = 1024},
         .qos = {.priority = 1}});
    CHECK_THAT(bench.fault(), Catch::StartsWith("starvation"));
}

TEST_CASE("files that the host cannot run are refused") {
    Bench bench("exit zero");
    const Bytes good = read_file(bench.elf_path());
    const auto parse_with = [&](std::size_t offset, std::uint8_t value, std::size_t length = SIZE_MAX) {
        Bytes bytes(good.begin(), good.begin() + static_cast<std::ptrdiff_t>(std::min(length, good.size())));
        bytes[offset] = value;
        cpu_host::ElfImage::parse(bytes, "app.elf");
    };
    CHECK_THROWS_WITH(parse_with(0, 'x'), "app.elf: error: this is not an ELF file");
    CHECK_THROWS_WITH(parse_with(18, 62), Contains("for another machine"));
    CHECK_THROWS_WITH(parse_with(4, 2), Contains("32-bit"));
    CHECK_THROWS_WITH(parse_with(36, 5), Contains("no floating-point unit"));
    CHECK_THROWS_WITH(parse_with(0, 0x7f, 120), Contains("truncated"));
    bench.image.segments[0].address = 0x10000;
    CHECK_THROWS_WITH(bench.run(), Contains("DRAM is 2") && Contains("link it for those addresses"));
}

}  // namespace
}  // namespace dlavp::platform
