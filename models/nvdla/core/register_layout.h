#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "dlavp/models/nvdla/core/programming.h"

namespace dlavp::core {

/// The register tables of one configuration, arranged for look-up by address.
class RegisterLayout {
public:
    struct Slot {
        const char* name = nullptr;  ///< It is null where a unit has no register.
        bool ping_pong = false;
        std::uint32_t readable = 0;
        /// Includes the low bits that nv_full's addresses lack, so that a misaligned one can be reported.
        std::uint32_t writable = 0;
        std::uint32_t reset = 0;
    };

    explicit RegisterLayout(const arch::Config& config);

    /// Which unit's page an address is in, whether or not the configuration has that unit.
    std::optional<arch::Register> locate(std::uint64_t address) const;
    const Slot& slot(arch::Register reg) const;

private:
    static constexpr std::uint32_t pages = 0x12;

    std::array<std::optional<arch::Unit>, pages> pages_{};
    std::array<std::array<Slot, unit_words>, arch::unit_count> slots_{};
};

}  // namespace dlavp::core
