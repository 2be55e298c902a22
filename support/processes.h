#pragma once

#include <cstddef>
#include <functional>
#include <sstream>
#include <string>

#include "dlavp/support/error.h"
#include "dlavp/support/serialisation.h"

namespace dlavp {

inline constexpr const char* out_of_memory = "dlavp: error: out of memory; try a smaller network or fewer --jobs";

/// How work in another process ended.
struct ChildOutcome {
    enum class Kind { returned, input_error, simulation_fault, crashed, timed_out, out_of_memory, instruction_limit };
    Kind kind = Kind::returned;
    std::string text{};       ///< This is what the work returned, or else the reason.
    Diagnostic diagnostic{};  ///< Only an input error has one.

    /// Returns what the work returned. Otherwise throws what it threw, or std::runtime_error for a crash.
    const std::string& value() const;
    /// Says in one line why it failed.
    std::string reason() const {
        return kind == Kind::input_error ? diagnostic.line() : text.substr(0, text.find('\n'));
    }
};

ChildOutcome attempt(const std::function<std::string()>& work);

/// Explains the status that `waitpid` gave for a process that sent no answer.
ChildOutcome silent_ending(int status);

struct ChildLimits {
    unsigned jobs = 1;
    unsigned seconds = 0;  ///< Each child has so long, or no limit if it is 0.
};

/// Runs `work(index)` for each index below `count`, each in a forked process, so that none can stop the others. Only a
/// program with one thread may call it. `finished` is called in this process as each one ends. If it throws, the other
/// children are stopped.
void run_in_children(std::size_t count, ChildLimits limits, const std::function<std::string(std::size_t)>& work,
                     const std::function<void(std::size_t, const ChildOutcome&)>& finished);

/// Runs `work` in one forked process, and returns what it returned or throws what it threw.
std::string run_in_child(const std::function<std::string()>& work);

/// Turns a value into a child's answer.
template <typename T>
std::string to_message(const T& value) {
    std::ostringstream stream;
    (cereal::BinaryOutputArchive(stream))(value);
    return std::move(stream).str();
}

template <typename T>
T from_message(std::string message) {
    T value{};
    std::istringstream stream(std::move(message));
    (cereal::BinaryInputArchive(stream))(value);
    return value;
}

}  // namespace dlavp
