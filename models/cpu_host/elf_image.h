#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dlavp/models/cpu_host/isa.h"

namespace dlavp::cpu_host {

/// An executable for the host.
struct ElfImage {
    struct Segment {
        std::uint64_t address = 0;
        std::uint64_t size = 0;  ///< In memory, zeros follow the content up to this size.
        std::vector<std::uint8_t> content{};
    };

    struct Symbol {
        std::string name{};
        std::uint64_t address = 0;
        std::uint64_t size = 0;

        /// Demangled.
        std::string readable_name() const;
    };

    std::string name{};
    std::uint64_t entry = 0;
    std::vector<Segment> segments{};
    std::vector<Symbol> symbols{};  ///< They are sorted by address.
    std::vector<char> file{};       ///< Source lines are looked up in this when they are needed.

    /// Throws InputError, placed at `name`, unless the bytes are a RISC-V executable that such a host can run.
    static ElfImage parse(std::span<const std::uint8_t> bytes, const std::string& name, Isa isa = Isa::rv32imc);

    std::optional<Symbol> find(std::string_view symbol) const;
    /// The symbol that an address belongs to, or null.
    const Symbol* symbol_at(std::uint64_t address) const;

    /// The first address after all segments.
    std::uint64_t end() const;

    /// Gives "0x80000124 (main+0x24)", or with debug information "0x80000124 (main+0x24, app.c:12)".
    std::string describe(std::uint64_t address) const;
};

}  // namespace dlavp::cpu_host
