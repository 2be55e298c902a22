#pragma once

#include <string>
#include <vector>

namespace dlavp {

struct ProgramOutput {
    int status = 0;  ///< -1 if it could not be started or did not exit
    std::string text{};
};

/// Runs a program from the PATH, with no shell in between, and collects its standard output.
ProgramOutput run_program(const std::vector<std::string>& command, bool show_errors = true);

}  // namespace dlavp
