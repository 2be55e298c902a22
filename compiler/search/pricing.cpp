#include "dlavp/compiler/search/pricing.h"

#include <algorithm>

#include "dlavp/compiler/schedule/order.h"
#include "dlavp/support/parallel.h"

namespace dlavp::compiler::search {
namespace {

using schedule::Draft;
using schedule::Piece;
using schedule::Target;
using schedule::Tile;

/// Cores that work at the same time share the DRAM's bandwidth.
std::vector<timing::LayerReport> run_tiles(const Target& target, std::vector<Tile> tiles,
                                           const schedule::Locator& locate, std::size_t busy_cores) {
    std::vector<timing::PricedJob> jobs;
    for (Tile& tile : tiles) {
        schedule::relocate(tile.job, locate);
        const auto latest = std::max_element(tile.after.begin(), tile.after.end());
        jobs.push_back({&tile.job, latest == tile.after.end() ? -1 : static_cast<int>(*latest)});
    }
    return timing::price(target.config, jobs, target.surroundings(busy_cores));
}

double dram_bytes_of(const Target& target, const timing::LayerReport& report) {
    return static_cast<double>((report.dram.read_beats + report.dram.write_beats) * target.config.bus_bytes());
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
    // No loadable holds this number, so it marks the earlier tiles, however they are reordered.
    for (Tile& tile : tiles) tile.step.id = UINT32_MAX;
    append(*window.piece, 0);
    order_tiles(target, locate, tiles);

    const std::vector<timing::LayerReport> reports = run_tiles(target, tiles, locate, window.busy_cores);
    timing::Cycles start = window.before ? 0 : -target.barrier_cycles(window.busy_cores);
    timing::Cycles end = 0;
    Cost cost;
    for (std::size_t i = 0; i < tiles.size(); ++i) {
        end = std::max(end, reports[i].end);
        if (tiles[i].step.id == UINT32_MAX) {
            start = std::max(start, reports[i].end);
        } else {
            cost.dram_bytes += dram_bytes_of(target, reports[i]);
        }
    }
    cost.cycles = static_cast<double>(end - start);
    return cost;
}

}  // namespace

Cost price(const schedule::Schedule& schedule) {
    const Target& target = schedule.target;
    Cost cost;
    for (const std::vector<schedule::Task>& stage : schedule.stages) {
        timing::Cycles end = 0;
        for (const schedule::Task& task : stage) {
            for (const timing::LayerReport& report : run_tiles(target, task.tiles, schedule.locator(), stage.size())) {
                end = std::max(end, report.end);
                cost.dram_bytes += dram_bytes_of(target, report);
            }
        }
        cost.cycles += static_cast<double>(end + target.barrier_cycles(stage.size()));
    }
    return cost;
}

std::vector<std::vector<Cost>> PiecePricer::price(std::span<const Draft> drafts, std::size_t steps) {
    std::vector<std::vector<Window>> windows;
    std::vector<std::pair<Window, Cost*>> unknown;
    for (const Draft& draft : drafts) {
        for (const Window& window : windows.emplace_back(windows_of(target_, draft))) {
            const auto [entry, is_new] = prices_.try_emplace(window.key);
            if (is_new) unknown.emplace_back(window, &entry->second);
        }
    }
    parallel_for(unknown.size(), threads_,
                 [&](std::size_t i) { *unknown[i].second = price_window(target_, unknown[i].first); });

    std::vector<std::vector<Cost>> costs;
    for (const std::vector<Window>& of_draft : windows) {
        std::vector<Cost>& by_step = costs.emplace_back(steps);
        double slowest = 0;  // of the cores that share the present step
        for (const Window& window : of_draft) {
            const Cost& cost = prices_.at(window.key);
            if (window.piece->core == 0) slowest = 0;
            by_step[window.piece->step.id].cycles += std::max(cost.cycles - slowest, 0.0);
            by_step[window.piece->step.id].dram_bytes += cost.dram_bytes;
            slowest = std::max(slowest, cost.cycles);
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
