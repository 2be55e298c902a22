#include <cstdlib>

#include "dlavp/platform/worker/workers.h"

// This file is compiled into each program that links dlavp::platform.

const char* dlavp::platform::worker_program() {
    const char* chosen = std::getenv("DLAVP_WORKER");
    return chosen != nullptr ? chosen : DLAVP_WORKER;
}

// SystemC's library refers to this entry point, which a program with its own main never reaches.
extern "C" [[gnu::weak]] int sc_main(int, char**) { return EXIT_FAILURE; }
