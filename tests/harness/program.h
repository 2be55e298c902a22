#pragma once

#include <string>
#include <vector>

namespace dlavp::testing {

struct Finished {
    int status = 0;  ///< as a shell gives it: 128 + the signal if there was one
    std::string out{};
    std::string err{};
};

/// The dlavp program of this build. A test that uses it needs `add_dependencies(test_NAME dlavp)`.
std::string dlavp_path();

/// Runs dlavp with these arguments.
Finished run_dlavp(const std::vector<std::string>& arguments);

/// Runs a line of bash, in which "$0" is dlavp and "$1"... are the arguments.
Finished run_shell(const std::string& line, const std::vector<std::string>& arguments = {});

}  // namespace dlavp::testing
