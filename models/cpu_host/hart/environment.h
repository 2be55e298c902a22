#pragma once

#include <cstdint>
#include <optional>

#include "dlavp/models/cpu_host/hart/cache.h"

namespace dlavp::cpu_host {

/// Memory that the hart may use without asking. An access may start at any of the first `starts` bytes.
struct Window {
    static constexpr unsigned longest_access = 8;

    std::uint64_t base = 0;
    std::uint64_t starts = 0;
    std::uint8_t* bytes = nullptr;
};

struct DataAccess {
    std::uint64_t address = 0;
    unsigned bytes = 0;
    bool write = false;
    std::uint64_t value = 0;  ///< This is what is stored, or the answer to a load.
};

/// Everything outside a hart. Its addresses are physical.
class Environment {
public:
    enum class Reached { nothing, memory, device };

    virtual ~Environment() = default;

    virtual std::optional<std::uint16_t> fetch(std::uint64_t address) = 0;
    /// Returns where some bytes of memory lie, or null.
    virtual std::uint8_t* memory(std::uint64_t address, unsigned bytes) = 0;
    /// Makes an access outside the hart's windows.
    virtual Reached access(DataAccess& access) = 0;
    virtual void missed(const Cache::Miss& miss) = 0;
    /// Returns the cycles of the hart's clock since reset, asleep or not.
    virtual std::uint64_t read_clock() = 0;
};

}  // namespace dlavp::cpu_host
