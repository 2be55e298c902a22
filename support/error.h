#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>
#include <utility>

namespace dlavp {

/// What is wrong with an input, in parts that programs can use.
struct Diagnostic {
    enum class Source {
        input,    ///< A file, a key or an argument is wrong.
        machine,  ///< The input may be right, but the machine has no room for it or cannot write.
    };

    std::string place{};  ///< This is a file, perhaps with a line and a column, or an option.
    std::string cause{};  ///< This may end with the way out, if `advice` is empty.
    std::string advice{};
    std::string key{};      ///< This is the scenario's key, if one is at fault.
    std::string excerpt{};  ///< This quotes the line, and ends with a mark under the spot.
    Source source = Source::input;

    std::string sentence() const { return advice.empty() ? cause : cause + "; " + advice; }
    /// Names the place too, unless it would be the scenario's own line.
    std::string line() const { return excerpt.empty() ? message() : sentence(); }
    std::string message() const {
        const std::string start = place.empty() ? "" : place + ": error: ";
        return start + (excerpt.empty() ? sentence() : cause + "\n" + excerpt + " " + advice);
    }
};

/// The user's file or command is at fault (exit status 2).
class InputError : public std::runtime_error {
public:
    explicit InputError(Diagnostic details) : runtime_error(details.message()), diagnostic(std::move(details)) {}
    explicit InputError(const std::string& cause) : InputError(Diagnostic{.cause = cause}) {}

    Diagnostic diagnostic;
};

/// The simulated system went wrong (exit status 3): illegal programming, a bus error or a deadlock.
class SimulationFault : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// The firmware ran for longer than it was allowed to, which need not mean that it is wrong.
class InstructionLimitReached : public SimulationFault {
public:
    using SimulationFault::SimulationFault;
};

/// Throws "PLACE: error: MESSAGE", where the place is a file, perhaps with a line and column.
template <typename... Args>
[[noreturn]] void refuse(const std::string& place, fmt::format_string<Args...> message, Args&&... args) {
    throw InputError(Diagnostic{place, fmt::format(message, std::forward<Args>(args)...)});
}

/// Throws the InputError for a file or folder that the machine will not write.
[[noreturn]] inline void refuse_write(const std::string& path, const std::string& cause) {
    throw InputError({.place = path, .cause = cause, .source = Diagnostic::Source::machine});
}

}  // namespace dlavp
