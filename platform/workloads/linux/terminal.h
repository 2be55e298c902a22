#pragma once

#include <chrono>
#include <string>

namespace dlavp::platform {

/// Joins the simulated console to the standard streams, a line at a time.
class Terminal {
public:
    /// Waits for input for as long as the simulation is ahead of the wall clock, so that an idle prompt costs nothing.
    std::string read(double simulated_seconds);
    static void show(char letter);

private:
    double simulated_ = 0;
    std::chrono::steady_clock::time_point wall_ = std::chrono::steady_clock::now();
};

}  // namespace dlavp::platform
