#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/soc/soc.h"
#include "dlavp/support/files.h"
#include "dlavp/tests/harness/temporary_folder.h"

namespace dlavp::platform {

/// Runs a shell command that must succeed.
void run_tool(const std::string& command);

/// A system that runs a few lines of assembly. These may use memory_map.h, and the macros `poke ADDRESS, VALUE`,
/// `mark` (records the cycle) and `exit REGISTER`.
class Bench : private devices::ControlListener {
public:
    explicit Bench(const std::string& assembly, cpu_host::Isa isa = cpu_host::Isa::rv32imc);

    std::uint32_t run();
    /// The message of the fault that the run must end with.
    std::string fault();

    std::string elf_path() const { return folder.path("program.elf"); }
    std::span<std::uint8_t> memory_at(const std::string& symbol, std::uint64_t bytes);

    testing::TemporaryFolder folder{};
    cpu_host::ElfImage image{};
    SocSpec spec{};
    bool untimed = false;
    std::optional<Soc> system{};
    std::vector<std::uint64_t> marks{};

private:
    void inference_started(std::uint32_t /*which*/) override { marks.push_back(system->cycle()); }
};

}  // namespace dlavp::platform
