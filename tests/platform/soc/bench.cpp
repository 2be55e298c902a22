#include "bench.h"

#include <catch2/catch.hpp>
#include <cstdlib>

#include "dlavp/support/error.h"
#include "dlavp/tests/harness/reference_data.h"

namespace dlavp::platform {
namespace {

constexpr const char* bench_prelude = R"(
    .macro poke address, value
    li t5, \address
    li t6, \value
    sw t6, (t5)
    .endm
    .macro mark
    poke DLAVP_CONTROL_BASE + DLAVP_CONTROL_INFERENCE_START, 0
    .endm
    .macro exit status
    li t5, DLAVP_CONTROL_BASE
    sw \status, DLAVP_CONTROL_EXIT(t5)
    j .
    .endm
    .option norelax
    .globl _start
_start:
)";

}  // namespace

void run_tool(const std::string& command) {
    INFO(command);
    REQUIRE(std::system(command.c_str()) == 0);
}

Bench::Bench(const std::string& assembly, cpu_host::Isa isa) {
    spec.host.isa = isa;
    run_tool(
        fmt::format("riscv64-unknown-elf-gcc -march={} -misa-spec=2.2 -mabi={} -nostdlib "
                    "-Wl,-N,-Ttext=0x80000000,--no-warn-rwx-segments -include '{}' '{}' -o '{}'",
                    facts(isa).name, facts(isa).abi, testing::source_path("firmware/abi/memory_map.h"),
                    folder.write("program.S", bench_prelude + assembly + "\n"), elf_path()));
    image = cpu_host::ElfImage::parse(read_file(elf_path()), "program.elf", isa);
}

std::uint32_t Bench::run() {
    system.emplace(spec, static_cast<ControlListener&>(*this)).set_host_untimed(untimed);
    return system->run(image, 0);
}

std::string Bench::fault() {
    try {
        return fmt::format("no fault, but the status {}", run());
    } catch (const SimulationFault& fault) {
        return fault.what();
    }
}

std::span<std::uint8_t> Bench::memory_at(const std::string& symbol, std::uint64_t bytes) {
    return system->memory(image.find(symbol).value().address, bytes);
}

}  // namespace dlavp::platform
