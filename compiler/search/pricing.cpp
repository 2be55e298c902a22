#include "dlavp/compiler/search/pricing.h"

#include <algorithm>
#include <utility>

#include "dlavp/compiler/schedule/order.h"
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

/// From the end of the earlier tiles to the end of all. Cores that work at the same time share the DRAM's bandwidth.
Cost price_tiles(const Target& target, std::vector<Tile> tiles, const schedule::Locator& locate,
                 std::size_t busy_cores) {
    std::vector<timing::PricedJob> jobs;
    for (Tile& tile : tiles) {
        schedule::relocate(tile.job, locate);
        const auto latest = std::max_element(tile.after.begin(), tile.after.end());
        jobs.push_back({&tile.job, latest == tile.after.end() ? -1 : static_cast<int>(*latest)});
    }
    Cost cost;
    for (const schedule::Memory memory : schedule::priced_memories) {
        const auto reports = timing::price(target.config, jobs, target.surroundings(memory, busy_cores));
        timing::Cycles start = -target.barrier_cycles(busy_cores);
        timing::Cycles end = 0;
        std::uint64_t beats = 0;
        for (std::size_t i = 0; i < tiles.size(); ++i) {
            end = std::max(end, reports[i].end);
            if (tiles[i].step.id == earlier_step) {
                start = std::max(start, reports[i].end);
            } else {
                beats += reports[i].dram.read_beats + reports[i].dram.write_beats;
            }
        }
        cost.cycles.at(static_cast<std::size_t>(memory)) = static_cast<double>(end - start);
        cost.dram_bytes = static_cast<double>(beats * target.config.bus_bytes());
    }
    return cost;
}

void add_beside(Cost& cost, const Cost& other) {
    for (std::size_t i = 0; i < cost.cycles.size(); ++i)
        cost.cycles.at(i) = std::max(cost.cycles.at(i), other.cycles.at(i));
    cost.dram_bytes += other.dram_bytes;
}

void add_after(Cost& cost, const Cost& other) {
    for (std::size_t i = 0; i < cost.cycles.size(); ++i) cost.cycles.at(i) += other.cycles.at(i);
    cost.dram_bytes += other.dram_bytes;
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
    for (const Piece& piece : draft.pieces) busy_cores[piece.stage] = piece.core + 1;
    std::vector<Window> windows;
    std::uint64_t key_before = 0;
    for (const Piece& piece : draft.pieces) {
        if (piece.step.host) continue;
        Window window{&draft, nullptr, &piece, busy_cores[piece.stage]};
        const std::uint64_t key = piece_key(target, draft, piece);
        schedule::Hash hash;
        hash.add(key, window.busy_cores);
        if (!windows.empty() && windows.back().piece->stage == piece.stage && window.busy_cores == 1) {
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
Cost price_window(const Target& target, const Window& window) {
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
    return price_tiles(target, std::move(tiles), locate, window.busy_cores);
}

}  // namespace

Cost price(const schedule::Schedule& schedule) {
    Cost cost;
    for (const std::vector<schedule::Task>& stage : schedule.stages) {
        Cost together;
        for (const schedule::Task& task : stage) {
            add_beside(together, price_tiles(schedule.target, task.tiles, schedule.locator(), stage.size()));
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
                 [&](std::size_t i) { *unknown[i].second = price_window(target_, unknown[i].first); });

    std::vector<std::vector<Cost>> costs;
    for (const std::vector<Window>& of_draft : windows) {
        std::vector<Cost>& by_step = costs.emplace_back(steps);
        Cost together;
        for (const Window& window : of_draft) {
            add_beside(together, prices_.at(window.key));
            const bool last_core = window.piece->core + 1 == window.busy_cores;
            if (last_core) add_after(by_step[window.piece->step.id], std::exchange(together, {}));
        }
    }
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
        macs += weights * static_cast<double>(step.output.size.positions());
        if (conv->weights) bytes += weights * element;
    }
    for (const program::Port& port : space.program().inputs) {
        bytes += static_cast<double>(element_count(port.view.shape)) * element;
    }
    const double ports = target.cores * (target.sram_bytes > 0 ? 2 : 1);
    return {macs * element / (target.config.macs() * target.cores), bytes / (target.config.bus_bytes() * ports)};
}

}  // namespace dlavp::compiler::search
