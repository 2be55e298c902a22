#include "dlavp/platform/studies/sweep/points.h"

#include <algorithm>
#include <random>
#include <set>

#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr std::uint64_t most_points = 100'000;
constexpr std::uint64_t largest_grid = 1'000'000'000'000'000;

/// This is Floyd's way to draw without repeats, in time that follows the sample and not the grid.
std::set<std::uint64_t> draw_positions(std::uint64_t count, std::uint64_t among, std::uint64_t seed) {
    std::mt19937_64 random(seed);
    std::set<std::uint64_t> drawn;
    for (std::uint64_t last = among - count; last < among; ++last) {
        if (!drawn.insert(random() % (last + 1)).second) drawn.insert(last);
    }
    return drawn;
}

}  // namespace

std::vector<PointSettings> sweep_points(const Settings& settings, const SweepSpec& sweep) {
    std::vector<std::vector<Setting>> axes;
    if (!sweep.points.empty()) axes.push_back(sweep.points);
    for (const Setting& axis : sweep.axes) axes.push_back(axis.items());
    if (axes.empty()) {
        refuse(settings.origin(), "there is nothing to sweep; add 'sweep: {{platform.nvdla.atomic_k: [8, 16, 32]}}'");
    }
    std::uint64_t grid = 1;
    for (const std::vector<Setting>& axis : axes) {
        if (grid > largest_grid / axis.size())
            refuse(settings.origin(), "the sweep's grid has over 10^15 points; drop some axes");
        grid *= axis.size();
    }
    const std::uint64_t count = sweep.sample == 0 ? grid : std::min<std::uint64_t>(sweep.sample, grid);
    if (count > most_points) {
        refuse(settings.origin(), "the sweep has {} points, and the limit is {}; drop values, or set sweep.sample",
               with_commas(count), with_commas(most_points));
    }
    std::vector<PointSettings> points;
    for (std::uint64_t position : draw_positions(count, grid, sweep.seed)) {
        PointSettings& point = points.emplace_back(axes.size());
        for (std::size_t i = axes.size(); i-- > 0; position /= axes[i].size())
            point[i] = axes[i][position % axes[i].size()];
    }
    return points;
}

const SweepRow* rank_rows(std::vector<SweepRow>& rows) {
    std::vector<SweepRow*> order;
    for (SweepRow& row : rows) {
        if (row.finished()) order.push_back(&row);
    }
    std::ranges::stable_sort(order, {}, [](const SweepRow* row) { return std::tie(row->miss, row->costs); });
    std::vector<const SweepRow*> front;
    for (SweepRow* row : order) {
        const auto dominates = [&](const SweepRow* other) {
            return other->costs != row->costs && std::ranges::equal(other->costs, row->costs, std::less_equal());
        };
        row->pareto = row->feasible() && std::ranges::none_of(front, dominates);
        if (row->pareto) front.push_back(row);
    }
    return order.empty() ? nullptr : order.front();
}

}  // namespace dlavp::platform
