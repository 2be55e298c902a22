#include "dlavp/compiler/schedule/search/pricing.h"

#include <algorithm>
#include <utility>

#include "dlavp/compiler/schedule/order.h"
#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/support/parallel.h"

namespace dlavp::compiler::search {
namespace {

using schedule::Draft;
using schedule::Piece;
using schedule::Target;
using schedule::Tile;

constexpr std::uint64_t tiles_per_evaluation = 64;
constexpr double cycles_per_evaluation = 4e6;

/// The tiles that this step number marks come before those being priced.
constexpr std::uint32_t earlier_step = UINT32_MAX;

double broken_lines(const arch::Config& config, const arch::Job& job) {
    double lines = 0;
    arch::for_each_region(config, job, [&](arch::Role, const arch::Region& region) {
        if (region.at.ram == arch::Ram::dram && region.line_stride > region.line_bytes) {
            lines += 1.0 * region.lines * region.surfaces;
        }
    });
    return lines;
}

/// A task's hardware layers at their final addresses.
class PricedTiles {
public:
    PricedTiles(std::vector<Tile> tiles, const schedule::Locator& locate) : tiles_(std::move(tiles)) {
        jobs_.reserve(tiles_.size());
        for (Tile& tile : tiles_) {
            schedule::relocate(tile.job, locate);
            const auto latest = std::max_element(tile.after.begin(), tile.after.end());
            jobs_.push_back({&tile.job, latest == tile.after.end() ? -1 : static_cast<int>(*latest)});
        }
    }

    /// From the end of the earlier tiles, or else from the barrier, to the end of all.
    Cost cost(const Target& target, MemoryPair memories, std::size_t busy_cores) const {
        Cost cost = cost_with(target, memories[0], busy_cores);
        if (memories[1] != memories[0]) cost.cycles[1] = cost_with(target, memories[1], busy_cores).cycles[1];
        return cost;
    }

private:
    Cost cost_with(const Target& target, schedule::Memory memory, std::size_t busy_cores) const {
        const timing::SimplePlatform around = target.surroundings(memory, busy_cores);
        const std::vector<timing::LayerReport> reports = timing::estimate(target.config, jobs_, around);
        const double beat = target.config.bus_bytes();
        Cost cost;
        timing::Cycles start = -target.barrier_cycles(busy_cores);
        // The host programs a stage's first layers ahead, but in the time of the stage before.
        timing::Cycles end = busy_cores > 1 ? around.host_programming : 0;
        for (std::size_t i = 0; i < tiles_.size(); ++i) {
            const timing::LayerReport& report = reports[i];
            if (tiles_[i].step.id == earlier_step) {
                start = std::max(start, report.end);
            } else {
                cost.dram_bytes += beat * static_cast<double>(report.dram.read_beats + report.dram.write_beats);
                cost.broken_lines += broken_lines(target.config, tiles_[i].job);
                ++cost.layers;
            }
            end = std::max(end, report.end);
        }
        cost.cycles.fill(static_cast<double>(end - start));
        return cost;
    }

    std::vector<Tile> tiles_;
    std::vector<timing::QueuedJob> jobs_;
};

void add_counts(Cost& cost, const Cost& other) {
    cost.dram_bytes += other.dram_bytes;
    cost.broken_lines += other.broken_lines;
    cost.layers += other.layers;
}

void add_beside(Cost& cost, const Cost& other) {
    for (std::size_t i = 0; i < cost.cycles.size(); ++i) {
        cost.cycles.at(i) = std::max(cost.cycles.at(i), other.cycles.at(i));
    }
    add_counts(cost, other);
}

void add_after(Cost& cost, const Cost& other) {
    for (std::size_t i = 0; i < cost.cycles.size(); ++i) cost.cycles.at(i) += other.cycles.at(i);
    add_counts(cost, other);
}

/// A piece, and the one before it if no barrier lies between.
struct Window {
    const Draft* draft = nullptr;
    const Piece* before = nullptr;
    const Piece* piece = nullptr;
    std::size_t busy_cores = 1;
    std::uint64_t key = 0;
};

bool in_sram(const Draft& draft, arch::Location at) { return draft.sram.offsets[schedule::buffer_of(at)].has_value(); }

std::uint64_t piece_key(const Target& target, const Draft& draft, const Piece& piece) {
    const schedule::Tiling& tiling = piece.tiling;
    schedule::Hash hash;
    hash.add(shape_key(target, piece.step), tiling.kernels, tiling.line_parts, tiling.column_parts);
    hash.add(tiling.keeps_weights, piece.data_banks, piece.weights_in_sram);
    for_each_access(target, piece.step, [&](schedule::BufferId id, std::uint64_t /*bytes*/, bool /*written*/) {
        hash.add(in_sram(draft, schedule::start_of(id)));
    });
    return hash.value();
}

std::vector<Window> windows_of(const Target& target, const Draft& draft) {
    std::vector<std::size_t> busy_cores(draft.pieces.empty() ? 0 : draft.pieces.back().stage + 1);
    const auto follows = [](const Piece* before, const Piece& piece) {
        return before && before->stage == piece.stage && before->core == piece.core;
    };
    const Piece* before = nullptr;
    for (const Piece& piece : draft.pieces) {
        if (!follows(std::exchange(before, &piece), piece)) ++busy_cores[piece.stage];
    }
    std::vector<Window> windows;
    std::uint64_t key_before = 0;
    for (const Piece& piece : draft.pieces) {
        if (piece.step.host) continue;
        Window window{&draft, nullptr, &piece, busy_cores[piece.stage]};
        const std::uint64_t key = piece_key(target, draft, piece);
        schedule::Hash hash;
        hash.add(key, window.busy_cores);
        if (!windows.empty() && follows(windows.back().piece, piece)) {
            window.before = windows.back().piece;
            hash.add(key_before);
            for_each_access(target, piece.step, [&](schedule::BufferId id, std::uint64_t, bool) {
                hash.add(id == schedule::buffer_of(window.before->step.output.at));
            });
        }
        window.key = hash.value();
        key_before = key;
        windows.push_back(window);
    }
    return windows;
}

/// The cycles from the end of the piece before to the end of this one.
Cost price_window(const Target& target, MemoryPair memories, const Window& window) {
    const Draft& draft = *window.draft;
    const auto dram_weights = static_cast<schedule::BufferId>(draft.plan.buffers.size());
    const schedule::BufferId sram_weights = dram_weights + 1;
    const schedule::Locator locate = [&](arch::Location at) {
        const schedule::BufferId id = schedule::buffer_of(at);
        if (id == sram_weights || (id < dram_weights && in_sram(draft, at))) at.ram = arch::Ram::sram;
        return at;
    };
    std::vector<Tile> tiles;
    const auto append = [&](const Piece& piece, std::uint64_t first) {
        const arch::Location weights = schedule::start_of(piece.weights_in_sram ? sram_weights : dram_weights);
        append_tiles(
            target, piece, [&](const schedule::WeightBlock&) { return weights; }, tiles, first);
    };
    if (window.before) {
        // SDP overlaps with its own last layer only; PDP and CDP may run beside all that feeds them.
        const bool same_engine = window.piece->step.sdp && window.before->step.sdp;
        append(*window.before, same_engine ? tile_count(*window.before) - 1 : 0);
    }
    for (Tile& tile : tiles) tile.step.id = earlier_step;
    append(*window.piece, 0);
    order_tiles(target, locate, tiles);
    return PricedTiles(std::move(tiles), locate).cost(target, memories, window.busy_cores);
}

/// A stage of several cores costs what the slowest takes, and goes to the account of its first step.
std::vector<Cost> costs_by_step(std::span<const Window> windows, const std::map<std::uint64_t, Cost>& prices,
                                std::size_t steps) {
    std::vector<Cost> costs(steps);
    for (std::size_t next = 0; next < windows.size();) {
        const Window& first = windows[next];
        Cost together;
        Cost on_core;
        do {
            if (!windows[next].before) add_beside(together, std::exchange(on_core, {}));
            add_after(on_core, prices.at(windows[next++].key));
        } while (first.busy_cores > 1 && next < windows.size() && windows[next].piece->stage == first.piece->stage);
        add_beside(together, on_core);
        add_after(costs[first.piece->step.id], together);
    }
    return costs;
}

}  // namespace

Cost price(const schedule::Schedule& schedule, MemoryPair memories) {
    Cost cost;
    for (const std::vector<schedule::Task>& stage : schedule.stages) {
        Cost together;
        for (const schedule::Task& task : stage) {
            add_beside(together,
                       PricedTiles(task.tiles, schedule.locator()).cost(schedule.target, memories, stage.size()));
        }
        add_after(cost, together);
    }
    return cost;
}

std::vector<std::vector<Cost>> PiecePricer::price(std::span<const Draft> drafts, std::size_t steps) {
    std::vector<std::vector<Window>> windows;
    std::vector<std::pair<Window, Cost*>> unknown;
    for (const Draft& draft : drafts) {
        for (const Window& window : windows.emplace_back(windows_of(target_, draft))) {
            const auto [entry, is_new] = prices_.try_emplace(window.key);
            if (!is_new) continue;
            unknown.emplace_back(window, &entry->second);
            evaluations_ += 1 + tile_count(*window.piece) / tiles_per_evaluation +
                            static_cast<std::uint64_t>(window.piece->tiling.rough_cycles / cycles_per_evaluation);
        }
    }
    parallel_for(unknown.size(), threads_,
                 [&](std::size_t i) { *unknown[i].second = price_window(target_, memories_, unknown[i].first); });

    std::vector<std::vector<Cost>> costs;
    costs.reserve(windows.size());
    for (const std::vector<Window>& of_draft : windows) costs.push_back(costs_by_step(of_draft, prices_, steps));
    return costs;
}

Bounds bounds_of(const schedule::Space& space) {
    const Target& target = space.target();
    const double element = arch::element_bytes(target.precision);
    double macs = 0;
    double bytes = 0;
    for (const schedule::Step& step : space.lowered().steps) {
        const program::Convolution* conv = step.conv();
        if (!conv) continue;
        const std::uint32_t group_channels = step.all_channels / conv->groups;
        const double weights = static_cast<double>(step.all_kernels) * group_channels * conv->kernel.x * conv->kernel.y;
        macs += weights * static_cast<double>(step.output.size.positions()) / (conv->winograd ? 2 * 2 : 1);
        if (conv->weights) bytes += weights * element;
    }
    for (const program::Port& port : space.program().inputs) {
        bytes += static_cast<double>(element_count(port.view.shape)) * element;
    }
    const double ports = target.cores * (target.sram_bytes > 0 ? 2 : 1);
    return {macs * element / (target.config.macs() * target.cores), bytes / (target.config.bus_bytes() * ports)};
}

}  // namespace dlavp::compiler::search
