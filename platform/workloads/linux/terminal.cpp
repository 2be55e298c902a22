#include "dlavp/platform/workloads/linux/terminal.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <utility>

namespace dlavp::platform {

std::string Terminal::read(double simulated_seconds) {
    const std::chrono::duration<double> passed = std::chrono::steady_clock::now() - wall_;
    const double lead = simulated_seconds - std::exchange(simulated_, simulated_seconds) - passed.count();
    pollfd input{STDIN_FILENO, POLLIN, 0};
    const bool ready = poll(&input, 1, static_cast<int>(1000 * std::clamp(lead, 0.0, 0.1))) > 0;
    wall_ = std::chrono::steady_clock::now();
    if (!ready) return {};
    std::array<char, 256> letters{};
    const ssize_t count = ::read(STDIN_FILENO, letters.data(), letters.size());
    constexpr char end_of_input = 4;
    return count > 0 ? std::string(letters.data(), count) : std::string(1, end_of_input);
}

/// The standard output is for the result.
void Terminal::show(char letter) {
    if (letter != '\r') std::fputc(letter, stderr);
}

}  // namespace dlavp::platform
