#include <catch2/catch.hpp>

#include "bench.h"
#include "dlavp/support/error.h"
#include "dlavp/support/processes.h"
#include "dlavp/tests/harness/reference_data.h"

namespace dlavp::platform {
namespace {

DeviceSpec dma_engine(std::uint64_t base = 0x20000000, std::uint32_t irq = 12) {
    return {"dma_engine", DLAVP_DMA_ENGINE, base, irq};
}

/// A chip with the example's DMA engine. Its assembly may use `copy FROM, TO, BYTES`, which does not wait.
struct DmaSystem : Bench {
    explicit DmaSystem(const std::string& lines)
        : Bench("#include \"" + testing::source_path("examples/own_device/dma_registers.h") + R"("
            .macro copy from, to, bytes, base=0x20000000
            poke \base + DMA_SOURCE_LOW, \from & 0xffffffff; poke \base + DMA_SOURCE_HIGH, \from >> 32
            poke \base + DMA_DESTINATION_LOW, \to & 0xffffffff; poke \base + DMA_DESTINATION_HIGH, \to >> 32
            poke \base + DMA_START, \bytes
            .endm
            li t0, 0x800; csrw mie, t0; poke DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE, 1 << 12
            )" + lines) {
        spec.devices = {dma_engine()};
    }
};

/// A fault leaves the devices' threads suspended for good, and LeakSanitizer would count what their stacks hold.
std::string fault_of(Bench& bench) {
    return run_in_child([&] { return bench.fault(); });
}

TEST_CASE("a user's device copies to the end of 16 GiB at the memory's pace, and interrupts") {
    DmaSystem bench("poke 0x8010fffc, 77; mark; copy 0x80100000, 0x47fff0000, 65536; wfi; mark; exit zero");
    bench.spec.dram = {.latency = 100, .size = DLAVP_DRAM_MAX_SIZE};
    bench.spec.devices[0].parameters = {{"buffer_bytes", "0x1000"}};
    bench.run();
    CHECK(bench.system->memory(0x47ffffffc, 1)[0] == 77);
    // Each of 32 transactions takes the latency and 512 beats.
    CHECK(bench.marks[1] - bench.marks[0] == Approx(32 * (100 + 512)).epsilon(0.02));
    const devices::DeviceActivity activity = bench.system->device_activity().at(0);
    CHECK(activity.name == "dma_engine");
    CHECK(activity.bytes_read == 65536);
    CHECK(activity.bytes_written == 65536);
    REQUIRE(activity.transfers.size() == 32);
    CHECK(activity.transfers.front().start > bench.marks[0]);
    CHECK(activity.transfers.back().end <= bench.marks[1]);
}

TEST_CASE("a device's blocking transactions share the memory through the arbiter") {
    DmaSystem bench("mark; copy 0x80100000, 0x80200000, 65536; wfi; mark; exit zero");
    bench.spec.devices[0].parameters = {{"buffer_bytes", "65536"}};
    bench.spec.traffic.push_back({.traffic = {.bytes_per_second = 100'000'000'000, .outstanding = 64}});
    bench.run();
    // It has half of the 8 bytes a cycle that are read, and all that are written.
    CHECK(bench.marks[1] - bench.marks[0] == Approx(65536 / 4 + 65536 / 8).epsilon(0.05));
}

TEST_CASE("the host races with a device") {
    DmaSystem bench("copy 0x80100000, 0x80200000, 1024; li t0, 0x80200000; 1: lw a0, (t0); beqz a0, 1b; exit zero");
    CHECK_THAT(fault_of(bench), Catch::Contains("race on DRAM at 0x80200000: the host reads it") &&
                                    Catch::Contains("device 'dma_engine' writes 0x80200000..0x802003ff"));
}

TEST_CASE("two devices race with each other") {
    DmaSystem bench("copy 0x80100000, 0x80200000, 65536; copy 0x80300000, 0x80200000, 65536, 0x20001000; wfi");
    bench.spec.devices.push_back(dma_engine(0x20001000, 13));
    CHECK_THAT(fault_of(bench),
               Catch::Contains("device 'dma_engine 0' writes") && Catch::Contains("'dma_engine 1' writes"));
}

TEST_CASE("a device may end the run with a fault") {
    DmaSystem bench("copy 0x80100000, 0x80200000, 65536; copy 0, 0, 0");
    CHECK(fault_of(bench) == "device 'dma_engine': the firmware writes a register during a copy");
}

TEST_CASE("waiting for an idle device is a deadlock") {
    CHECK_THAT(DmaSystem("wfi").fault(),
               Catch::StartsWith("deadlock") && Catch::Contains("'dma_engine' says that it is not busy"));
}

TEST_CASE("a built-in type can be added like a user's") {
    Bench bench("poke 0x30000000, 'a'; poke DLAVP_CONSOLE_BASE, 'b'; exit zero");
    bench.spec.devices = {{.type = "console", .base = 0x30000000}};
    bench.run();
    CHECK(bench.system->console() == "ab");
}

TEST_CASE("registers that run into another device's are refused") {
    DmaSystem bench("exit zero");
    bench.spec.devices.push_back(dma_engine(0x20000ffc, 13));
    CHECK_THROWS_WITH(bench.run(), Catch::Contains("platform.devices.1.base") &&
                                       Catch::Contains("overlaps 'dma_engine 0' at 0x20000000..0x20000fff"));
}

TEST_CASE("a device's entry is checked before anything is built") {
    const auto problem = [](const DeviceSpec& second) {
        const std::optional<SpecProblem> found = find_problem({.devices = {dma_engine(), second}});
        return found ? found->key + ": " + found->message : "";
    };
    CHECK(problem(dma_engine(0x3ffff000, 31)).empty());
    CHECK_THAT(problem(dma_engine(0x21000000, 12)), Catch::Contains("1.irq: 'dma_engine 0' has that line"));
    CHECK_THAT(problem(dma_engine(0x21000000, 8)), Catch::Contains("give 9 to 31"));
    CHECK_THAT(problem(dma_engine(0x21000002, 9)), Catch::Contains("multiple of 4"));
    CHECK_THAT(problem(dma_engine(0x90000000, 9)), Catch::Contains("overlaps the addresses of DRAM"));
    CHECK_THAT(problem(dma_engine(0x500000000, 9)), Catch::Contains("cannot reach"));
    CHECK_THAT(problem({"absent", "absent.so"}), Catch::Contains("1.library: there is no file"));
    CHECK_THAT(problem({}), Catch::Contains("give the device's 'type'"));
}

}  // namespace
}  // namespace dlavp::platform
