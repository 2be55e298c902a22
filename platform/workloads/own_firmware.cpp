#include "dlavp/platform/workloads/own_firmware.h"

#include <filesystem>

#include "dlavp/firmware/images/images.h"
#include "dlavp/platform/worker/workers.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {

Bytes own_firmware(OwnProgram program, cpu_host::Isa isa) {
    if (isa == cpu_host::Isa::rv32imc) {
        const auto image = program == OwnProgram::runner ? firmware::runner_image() : firmware::lifelong_image();
        return {image.begin(), image.end()};
    }
    constexpr const char* names[] = {"runner.elf", "lifelong.elf", "linux_init.elf", "linux_runner.elf"};
    std::error_code absent;
    const std::filesystem::path prefix =
        std::filesystem::canonical(worker_program(), absent).parent_path().parent_path();
    for (const char* sdk : {"sdk", "share/dlavp/sdk"}) {
        const std::filesystem::path file = prefix / sdk / facts(isa).name / names[static_cast<int>(program)];
        if (std::filesystem::is_regular_file(file, absent)) return read_file(file);
    }
    refuse("platform.host.isa", "the SDK in {} has no firmware for {}; run ./dev build, or install the component sdk",
           prefix.string(), facts(isa).name);
}

}  // namespace dlavp::platform
