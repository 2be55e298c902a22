#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "dlavp/platform/cli/command_line.h"
#include "dlavp/support/progress.h"

// SystemC's library refers to this entry point, which a program with its own main never reaches.
extern "C" int sc_main(int, char**) { return EXIT_FAILURE; }

namespace {

/// Files are replaced in one step and children end with their parent, so there is nothing else to put in order.
extern "C" void stop_on_interrupt(int signal) {
    dlavp::clear_progress();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

}  // namespace

int main(int count, char** arguments) {
    std::signal(SIGINT, stop_on_interrupt);
    // Past a limit on file size, report the failed write instead of dying.
    std::signal(SIGXFSZ, SIG_IGN);
    return dlavp::platform::run_command_line(count, arguments);
}
