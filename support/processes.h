#pragma once

#include <cstddef>
#include <cstring>
#include <functional>
#include <string>
#include <string_view>
#include <type_traits>

namespace dlavp {

inline constexpr const char* out_of_memory = "dlavp: error: out of memory; try a smaller network or fewer --jobs";

/// How work in a child process ended.
struct ChildOutcome {
    enum class Kind : char { returned, input_error, simulation_fault, crashed, timed_out };
    Kind kind = Kind::returned;
    std::string text{};  ///< what the work returned, or else the reason

    /// What the work returned. Otherwise throws what it threw, or std::runtime_error for a crash or time-out.
    const std::string& value() const;
};

struct ChildLimits {
    unsigned jobs = 1;
    unsigned seconds = 0;  ///< for each child; 0 is no limit
};

/// Runs `work(index)` for each index below `count`, each in a forked process, because SystemC elaborates only once in
/// a process. `finished` is called in this process as each one ends. If it throws, the other children are stopped.
void run_in_children(std::size_t count, ChildLimits limits, const std::function<std::string(std::size_t)>& work,
                     const std::function<void(std::size_t, const ChildOutcome&)>& finished);

/// Runs `work` in one forked process, and returns what it returned or throws what it threw.
std::string run_in_child(const std::function<std::string()>& work);

/// A plain struct as a child's answer, and back.
template <typename T>
std::string to_message(const T& value) {
    static_assert(std::is_trivially_copyable_v<T>);
    return {reinterpret_cast<const char*>(&value), sizeof value};
}

template <typename T>
T from_message(std::string_view message) {
    static_assert(std::is_trivially_copyable_v<T>);
    T value;
    std::memcpy(&value, message.data(), sizeof value);
    return value;
}

}  // namespace dlavp
