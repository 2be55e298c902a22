#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace dlavp {

/// The user's file or command is at fault (exit status 2). The message says where, what, and what to try.
class InputError : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The simulated system went wrong (exit status 3): illegal programming, a bus error or a deadlock.
class SimulationFault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// Throws "PLACE: error: MESSAGE", where the place is a file, perhaps with a line and column.
template <typename... Args>
[[noreturn]] void refuse(const std::string& place, fmt::format_string<Args...> message, Args&&... args) {
    throw InputError(place + ": error: " + fmt::format(message, std::forward<Args>(args)...));
}

}  // namespace dlavp
