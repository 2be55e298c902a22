#include "dlavp/tests/harness/program.h"

#include "dlavp/support/files.h"
#include "dlavp/support/other_programs.h"
#include "dlavp/tests/harness/temporary_folder.h"

namespace dlavp::testing {

std::string dlavp_path() { return DLAVP_PROGRAM; }

Finished run_shell(const std::string& line, const std::vector<std::string>& arguments) {
    const TemporaryFolder folder;
    std::vector<std::string> command{"bash", "-c", "exec 2>\"$1\"; shift\n" + line + "\nexit $?", dlavp_path(),
                                     folder.path("err")};
    command.insert(command.end(), arguments.begin(), arguments.end());
    const ProgramOutput output = run_program(command);
    return {output.status, output.text, read_text(folder.path("err"))};
}

Finished run_dlavp(const std::vector<std::string>& arguments) { return run_shell(R"("$0" "$@")", arguments); }

}  // namespace dlavp::testing
