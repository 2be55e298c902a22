#pragma once

#include <cstdint>
#include <optional>

#include "dlavp/models/cpu_host/hart/cache.h"

namespace dlavp::cpu_host {

/// Memory that the hart may use without asking. A word may start at any of the first `starts` bytes.
struct Window {
    std::uint32_t base = 0;
    std::uint32_t starts = 0;
    std::uint8_t* bytes = nullptr;
};

struct DataAccess {
    std::uint32_t address = 0;
    unsigned bytes = 0;
    bool write = false;
    std::uint32_t value = 0;  ///< This is what is stored, or the answer to a load.
};

/// Everything outside a hart.
class Environment {
public:
    enum class Reached { nothing, memory, device };

    virtual ~Environment() = default;

    virtual std::optional<std::uint16_t> fetch(std::uint32_t address) = 0;
    /// An access outside the hart's windows.
    virtual Reached access(DataAccess& access) = 0;
    virtual void missed(const Cache::Miss& miss) = 0;
    /// Cycles of the hart's clock since reset, asleep or not.
    virtual std::uint64_t read_clock() = 0;
};

}  // namespace dlavp::cpu_host
