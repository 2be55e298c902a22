#pragma once

#include <string>
#include <vector>

#include "dlavp/platform/result/result.h"
#include "dlavp/platform/scenario/scenario.h"

namespace dlavp::platform {

/// The settings that one point lays over the scenario.
using PointSettings = std::vector<Setting>;

/// The listed points crossed with the grid, whose last axis changes fastest, or a seeded sample of them. Throws
/// InputError if there are none or too many.
std::vector<PointSettings> sweep_points(const Settings& settings, const SweepSpec& sweep);

/// A point, and what came of it.
struct SweepRow {
    Json keys = Json::object();
    std::string status{};  ///< ok, illegal, faulted, crashed, timed out or lost
    std::string reason{};  ///< for the status, or for being infeasible
    std::string file{};    ///< of its result, below the sweep's folder
    Json fields = Json::object();
    std::vector<double> costs{};  ///< one for each objective; lower is better
    double miss = 0;              ///< of the expectations, summed
    bool pareto = false;

    bool finished() const { return status == "ok"; }
    bool feasible() const { return finished() && miss == 0; }
};

/// Marks the feasible rows that no other one beats on every objective. Returns the best feasible row by the
/// objectives in their order, else the nearest miss, else null.
const SweepRow* rank_rows(std::vector<SweepRow>& rows);

}  // namespace dlavp::platform
