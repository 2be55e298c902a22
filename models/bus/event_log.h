#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace dlavp::bus {

struct RegisterEvent {
    std::uint32_t core = 0;
    std::uint64_t cycle = 0;
    const char* unit = "";
    const char* name = "";
    std::uint32_t value = 0;
    bool write = false;
    std::optional<std::uint64_t> program_counter{};
};

/// The warnings and the latest register accesses of one chip's cores.
class EventLog {
public:
    static constexpr std::size_t kept_registers = 12;
    static constexpr std::size_t kept_warnings = 100;

    void add(const RegisterEvent& access) { registers_[register_accesses_++ % kept_registers] = access; }
    /// Something that the hardware tolerates but that is probably not meant. Repeats are dropped.
    void warn(const std::string& warning);

    const std::vector<std::string>& warnings() const { return warnings_; }
    std::uint64_t register_accesses() const { return register_accesses_; }

    /// The last register accesses as lines to append to a fault's message, each led by a line break.
    std::string recent_registers() const;

private:
    std::array<RegisterEvent, kept_registers> registers_{};
    std::uint64_t register_accesses_ = 0;
    std::vector<std::string> warnings_;
};

}  // namespace dlavp::bus
