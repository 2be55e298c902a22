#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/compiler/schedule/space.h"

namespace dlavp::compiler::schedule {

/// More would take gigabytes to compile.
inline constexpr std::uint64_t most_tiles = 100'000;

/// The memory that a schedule asks for. Each port's buffer has a further pool of its own.
enum Pool : std::uint32_t { dram_constants, dram_activations, sram_activations, sram_weights, first_port_pool };

struct PlacedBuffer {
    Buffer buffer{};
    std::optional<WeightBlock> weights{};  ///< what emission fills it with, instead of `buffer.content`
    std::uint32_t pool = dram_constants;
    std::uint64_t offset = 0;
};

/// Tiles for one core, or steps for the host.
struct Task {
    std::uint32_t core = 0;
    std::vector<Tile> tiles{};
    std::vector<loadable::HostStep> steps{};
};

/// Every hardware layer and every buffer's place. Addresses still name buffers; `locate` resolves them.
struct Schedule {
    Target target{};
    std::vector<PlacedBuffer> buffers{};
    std::vector<std::uint64_t> pool_bytes{};
    /// The tasks of a stage run at the same time, and a barrier follows.
    std::vector<std::vector<Task>> stages{};
    std::vector<loadable::StoredTensor> inputs{};
    std::vector<loadable::StoredTensor> outputs{};
    /// Keeps alive what steps point to beside the program.
    std::vector<std::shared_ptr<const program::SdpLayer>> helpers{};

    /// The pool's number times 2^32, plus the offset into it.
    arch::Location locate(arch::Location at) const;
    Locator locator() const {
        return [this](arch::Location at) { return locate(at); };
    }
};

constexpr arch::Location pool_start(std::uint32_t pool) {
    const bool on_chip = pool == sram_activations || pool == sram_weights;
    return {on_chip ? arch::Ram::sram : arch::Ram::dram, std::uint64_t{pool} << 32};
}

/// Throws InputError if the schedule would have more than `most_tiles` tiles, or a pool above `most_buffer_bytes`.
Schedule build_schedule(Space& space, const Choices& choices);
/// The same for a draft of that space. Several threads may do this at once.
Schedule build_schedule(const Space& space, const Draft& draft);

/// One line for each buffer, tile and host step.
std::string to_string(const Schedule& schedule);

}  // namespace dlavp::compiler::schedule
