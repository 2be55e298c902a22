#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

// Each command returns the exit status, or throws InputError or SimulationFault.
namespace dlavp::platform {

/// What the commands that run scenarios have in common.
struct RunArguments {
    std::string scenario{};
    std::vector<std::string> assignments{};
    std::string out{};
    unsigned jobs = 1;
    bool json = false;
    bool quiet = false;
    std::optional<std::uint16_t> gdb_port{};
};

int run_command(const RunArguments& arguments);

/// `scenario` may be an ONNX model, and `out` is the loadable.
struct CompileArguments : RunArguments {
    std::string config{};
    std::string calibration{};
    std::string stages{};  ///< a folder for each of the compiler's representations, printed
};

int compile_command(const CompileArguments& arguments);

}  // namespace dlavp::platform
