#include <csignal>

#include "dlavp/platform/cli/command_line.h"
#include "dlavp/platform/run/run.h"
#include "dlavp/platform/worker/workers.h"
#include "dlavp/support/huge_pages.h"
#include "dlavp/support/progress.h"

namespace {

/// Unfinished files have no name and children end with their parent, so there is nothing else to put in order.
extern "C" void stop_on_interrupt(int signal) {
    dlavp::clear_progress();
    std::signal(signal, SIG_DFL);
    std::raise(signal);
}

/// Page faults would be a tenth of a run. This comes before the libraries' constructors, as SystemC's fill 3 MiB.
[[gnu::section(".preinit_array"), gnu::used]] void (*const prepare_heap)() = dlavp::start_heap_in_huge_pages;

}  // namespace

const char* dlavp::platform::worker_program() { return "/proc/self/exe"; }

int main(int count, char** arguments) {
    using namespace dlavp::platform;
    own_worker_main = [](std::string_view service) { return serve_as_worker(dlavp_version(), service); };
    std::signal(SIGINT, stop_on_interrupt);
    // Past a limit on file size, report the failed write instead of dying.
    std::signal(SIGXFSZ, SIG_IGN);
    return run_command_line(count, arguments);
}
