#include "dlavp/compiler/schedule/staging.h"

#include <algorithm>
#include <map>
#include <numeric>

#include "dlavp/compiler/schedule/tile_load.h"
#include "dlavp/models/nvdla/arch/footprint.h"

namespace dlavp::compiler::schedule {
namespace {

/// So many blocks fit the SRAM, unless one would then arrive sooner than the host programs so many layers.
constexpr double blocks_in_sram = 8;
constexpr double least_block_layers = 4;
/// A copy moves whole lines, but for a block's last, and as many as the size registers hold.
constexpr std::uint64_t copy_line_bytes = 2048;
constexpr std::uint64_t most_copy_lines = 8192;

/// This is a tile of a stage that one core has to itself, or else a whole stage.
struct Moment {
    std::size_t stage = 0;
    std::size_t tile = 0;  ///< A copy that begins with this moment goes before that tile of the stage's first task.
    double cycles = 0;     ///< The engines need so many.
    double spare = 0;      ///< The DRAM could move so many more bytes meanwhile. If it is negative, they wait for it.
    double copied = 0;
};

/// Some bytes of SRAM, from one moment to another.
struct Lease {
    std::size_t first = 0;
    std::size_t last = 0;
    std::uint64_t offset = 0;
    std::uint64_t bytes = 0;
};

struct Read {
    std::size_t moment = 0;
    Tile* tile = nullptr;
};

struct Copy {
    std::size_t moment = 0;
    std::uint64_t bytes = 0;
};

double dram_bytes_per_cycle(const Target& target, std::size_t cores) {
    return static_cast<double>(cores) * target.config.bus_bytes() /
           target.simple_platform(Memory::own, cores).dram.cycles_per_beat;
}

class Staging {
public:
    Staging(Schedule& schedule, std::uint64_t capacity)
        : schedule_(schedule),
          target_(schedule.target),
          capacity_(capacity),
          platform_(target_.simple_platform(Memory::own)),
          copy_rate_(target_.config.bdma ? target_.config.bus_bytes() : target_.config.pdp_throughput) {}

    void run() {
        for (std::size_t stage = 0; stage < schedule_.stages.size(); ++stage) survey(stage);
        for (const auto& [block, reads] : reads_) try_block(block, reads);
        // The latest go in first, so that the places of the others stay right.
        for (auto copy = copies_.rbegin(); copy != copies_.rend(); ++copy) {
            const Moment& moment = moments_[copy->first];
            std::vector<Tile>& tiles = schedule_.stages[moment.stage].front().tiles;
            tiles.insert(tiles.begin() + static_cast<std::ptrdiff_t>(moment.tile), copy->second);
        }
    }

private:
    double engine_cycles(const Step& step) const {
        const double work = tile_load(target_, step, {step.output.size.channels}, step.input.size.channels).work;
        return std::max(work, static_cast<double>(platform_.host_programming));
    }

    /// Notes what the tile takes from the latest moment, and what it reads.
    void note(Tile& tile) {
        const std::size_t now = moments_.size() - 1;
        arch::for_each_region(target_.config, tile.job, [&](arch::Role, const arch::Region& region) {
            if (region.at.ram == arch::Ram::dram)
                moments_[now].spare -= static_cast<double>(region.line_bytes * region.lines * region.surfaces);
        });
        for_each_access(target_, tile.step, [&](BufferId id, std::uint64_t /*bytes*/, bool /*written*/) {
            const PlacedBuffer& placed = schedule_.buffers[id];
            if (placed.pool != sram_activations) return;
            const Lease lease{now, now, placed.offset, arch::align_up(placed.buffer.bytes, buffer_alignment)};
            leases_.try_emplace(id, lease).first->second.last = now;
        });
        if (!tile.step.conv()) return;
        const PlacedBuffer& weights = schedule_.buffers[tile.weights];
        if (weights.weights && weights.pool == dram_constants) reads_[tile.weights].push_back({now, &tile});
    }

    void survey(std::size_t stage) {
        std::vector<Task>& tasks = schedule_.stages[stage];
        const std::size_t first = moments_.size();
        for (Task& task : tasks) {
            double cycles = 0;
            for (std::size_t i = 0; i < task.tiles.size(); ++i) {
                if (tasks.size() == 1 || moments_.size() == first) {
                    moments_.push_back({stage, i});
                    cycles = 0;
                }
                cycles += engine_cycles(task.tiles[i].step);
                moments_.back().cycles = std::max(moments_.back().cycles, cycles);
                note(task.tiles[i]);
            }
        }
        for (Moment& moment : std::span(moments_).subspan(first))
            moment.spare += moment.cycles * dram_bytes_per_cycle(target_, tasks.size());
    }

    double room_for_copies(const Moment& moment) const {
        return std::max(std::min(moment.spare, moment.cycles * copy_rate_ - moment.copied), 0.0);
    }

    /// Gives the latest copies that bring some bytes before a moment, or none. No copy reaches across a barrier.
    std::vector<Copy> copies_before(std::size_t moment, std::uint64_t bytes) const {
        std::vector<Copy> copies;
        for (double room = 0; bytes > 0;) {
            if (moment-- == 0) return {};
            room += room_for_copies(moments_[moment]);
            const bool enough = room >= static_cast<double>(bytes);
            if (!enough && moments_[moment].tile != 0) continue;
            const std::uint64_t part =
                enough ? bytes : static_cast<std::uint64_t>(room) / copy_line_bytes * copy_line_bytes;
            if (part > 0) copies.push_back({moment, part});
            bytes -= part;
            room = 0;
        }
        return copies;
    }

    std::optional<std::uint64_t> free_offset(const Lease& wanted) const {
        std::vector<Lease> others;
        for (const auto& [id, lease] : leases_) {
            // Neighbouring layers overlap, so one moment lies between two leases of the same bytes.
            if (lease.first <= wanted.last + 1 && wanted.first <= lease.last + 1) others.push_back(lease);
        }
        std::ranges::sort(others, {}, &Lease::offset);
        std::uint64_t offset = 0;
        for (const Lease& other : others) {
            if (offset + wanted.bytes <= other.offset) break;
            offset = std::max(offset, other.offset + other.bytes);
        }
        return offset + wanted.bytes <= capacity_ ? std::optional(offset) : std::nullopt;
    }

    void add_copy(const Copy& copy, const program::QuantisedLayer* layer, BufferOffset from, BufferOffset to) {
        const auto line = static_cast<std::uint32_t>(std::gcd(copy.bytes, copy_line_bytes));
        const arch::Size size{line / target_.config.memory_atom, static_cast<std::uint32_t>(copy.bytes / line),
                              target_.channel_atom()};
        const auto lines_at = [&](BufferOffset at) { return Cube{at, size, line, line * size.height}; };
        const Step step{.layer = layer,
                        .work = CopyWork{},
                        .input = lines_at(from),
                        .unpooled = size,
                        .output = lines_at(to),
                        .within = whole(size)};
        copies_.emplace(copy.moment, tile_of(target_, step, schedule_.locator()));
        auto left = static_cast<double>(copy.bytes);
        for (std::size_t i = copy.moment; left > 0 && i < moments_.size(); ++i) {
            const double part = std::min(left, room_for_copies(moments_[i]));
            moments_[i].spare -= part;
            moments_[i].copied += part;
            left -= part;
        }
    }

    void read_from(BufferId staged, const Read& read) {
        arch::Weights& weights = read.tile->job.conv.weights;
        const arch::Location at = schedule_.locate({staged});
        if (weights.compressed) {
            weights.mask_address += at.address - weights.at.address;
            weights.group_sizes_address += at.address - weights.at.address;
        }
        weights.at = at;
        read.tile->weights = staged;
        if (!read.tile->job.conv.buffer.reuse_weights) moments_[read.moment].spare += weights.bytes;
    }

    /// Says whether the wait for a block is longer than the host takes to program some copies.
    bool is_awaited(std::span<const Read> reads, std::size_t copies) const {
        double bytes = 0;
        for (const Read& read : reads) {
            const arch::Convolution& conv = read.tile->job.conv;
            if (!conv.buffer.reuse_weights)
                bytes += std::clamp<double>(-moments_[read.moment].spare, 0, conv.weights.bytes);
        }
        return bytes / dram_bytes_per_cycle(target_, 1) > static_cast<double>(copies * platform_.host_programming) / 2;
    }

    void try_block(BufferId block, std::span<const Read> reads) {
        const std::uint64_t bytes = arch::align_up(schedule_.buffers[block].buffer.bytes, buffer_alignment);
        if (bytes / std::gcd(bytes, copy_line_bytes) > most_copy_lines || !is_awaited(reads, 1)) return;
        const std::vector<Copy> copies = copies_before(reads.front().moment, bytes);
        if (copies.empty() || !is_awaited(reads, copies.size())) return;
        Lease lease{copies.back().moment, reads.back().moment, 0, bytes};
        const std::optional<std::uint64_t> offset = free_offset(lease);
        if (!offset) return;

        lease.offset = *offset;
        const auto staged = static_cast<BufferId>(schedule_.buffers.size());
        leases_[staged] = lease;
        schedule_.buffers[block].buffer.bytes = bytes;
        schedule_.buffers.push_back(
            {{schedule_.buffers[block].buffer.name, Buffer::Use::activation, bytes}, {}, sram_activations, *offset});
        std::uint64_t& pool = schedule_.pool_bytes[sram_activations];
        pool = std::max(pool, *offset + bytes);
        schedule_.staged_bytes += bytes;
        std::uint64_t done = 0;
        for (const Copy& copy : copies) {
            add_copy(copy, reads.front().tile->step.layer, {block, done}, {staged, done});
            done += copy.bytes;
        }
        for (const Read& read : reads) read_from(staged, read);
    }

    Schedule& schedule_;
    const Target& target_;
    std::uint64_t capacity_;
    timing::SimplePlatform platform_;
    double copy_rate_;  ///< This is in bytes a cycle.
    std::vector<Moment> moments_;
    std::map<BufferId, Lease> leases_;
    std::map<BufferId, std::vector<Read>> reads_;  ///< Blocks are numbered in the order of their first use.
    std::multimap<std::size_t, Tile> copies_;      ///< These are indexed by moment.
};

}  // namespace

void cut_for_staging(const Target& target, std::uint64_t sram_bytes, std::vector<Piece>& pieces) {
    const timing::SimplePlatform platform = target.simple_platform(Memory::own);
    const double bytes_per_cycle = dram_bytes_per_cycle(target, 1);
    const auto block_bytes = static_cast<std::uint64_t>(
        std::max(static_cast<double>(sram_bytes) / blocks_in_sram,
                 least_block_layers * static_cast<double>(platform.host_programming) * bytes_per_cycle));
    for (Piece& piece : pieces) {
        Tiling& tiling = piece.tiling;
        const Step& step = piece.step;
        if (tiling.weight_bytes == 0 || piece.weights_in_sram || tiling.keeps_weights) continue;
        if (step.convolution()->groups > 1 || step.conv()->compressed) continue;
        const cost::TileLoad load = tile_load(target, step, tiling, step.input.size.channels);
        if (load.weight_bytes < load.work * bytes_per_cycle) continue;
        const std::uint32_t group = target.in(step.precision()).group_kernels();
        const std::uint64_t group_bytes = tiling.weight_bytes * group / step.output.size.channels;
        const std::uint64_t groups = block_bytes / group_bytes;
        if (groups > 0)
            tiling.kernels = static_cast<std::uint32_t>(std::min<std::uint64_t>(tiling.kernels, groups * group));
    }
}

void stage_weights(Schedule& schedule, std::uint64_t capacity) { Staging(schedule, capacity).run(); }

}  // namespace dlavp::compiler::schedule
