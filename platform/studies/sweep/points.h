#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/result/result_json.h"
#include "dlavp/platform/scenario/scenario.h"

namespace dlavp::platform {

/// One point lays these over the scenario.
using PointSettings = std::vector<Setting>;

/// Returns the listed points crossed with the grid, whose last axis changes fastest, or a seeded sample of them. Throws
/// InputError if there are none or too many.
std::vector<PointSettings> sweep_points(const Settings& settings, const SweepSpec& sweep);

enum class PointStatus { ok, illegal, faulted, crashed, timed_out, lost };
inline constexpr std::array point_status_names{"ok", "illegal", "faulted", "crashed", "timed out", "lost"};

/// This is a point, with what came of it.
struct SweepRow {
    Json keys = Json::object();
    PointStatus status = PointStatus::lost;
    std::string reason{};  ///< This explains the status, or why the point is infeasible.
    std::string file{};    ///< Its result is here, below the sweep's folder.
    Json fields = Json::object();
    std::vector<double> costs{};  ///< Each objective has one, and lower is better.
    double miss = 0;              ///< This sums the expectations' misses.
    bool pareto = false;

    bool finished() const { return status == PointStatus::ok; }
    bool feasible() const { return finished() && miss == 0; }
};

/// Marks the feasible rows that no other one beats on every objective. Returns the best feasible row by the
/// objectives in their order, else the nearest miss, else null.
const SweepRow* rank_rows(std::vector<SweepRow>& rows);

}  // namespace dlavp::platform
