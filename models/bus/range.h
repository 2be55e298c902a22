#pragma once

#include <cstdint>
#include <optional>

namespace dlavp::bus {

enum class Space : std::uint8_t { sram, dram };

/// Bytes of memory: `surfaces` x `lines` runs of `line_bytes`.
struct Range {
    Space space = Space::dram;
    std::uint64_t address = 0;
    std::uint64_t line_bytes = 0;
    std::uint32_t lines = 1;
    std::uint64_t line_stride = 0;
    std::uint32_t surfaces = 1;
    std::uint64_t surface_stride = 0;

    bool operator==(const Range&) const = default;
    std::uint64_t bytes() const { return line_bytes * lines * surfaces; }
    /// Just past the last byte.
    std::uint64_t end() const {
        return address + (surfaces - 1) * surface_stride + (lines - 1) * line_stride + line_bytes;
    }
};

/// An address that lies in both ranges, if there is one. Ranges that interleave have none.
std::optional<std::uint64_t> shared_address(const Range& one, const Range& other);

/// What a hardware layer does with a range.
struct Access {
    const char* role = "";  ///< Messages call the range this, such as "input" or "BS operands".
    bool write = false;
    Range range{};
};

}  // namespace dlavp::bus
