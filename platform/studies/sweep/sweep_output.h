#pragma once

#include "dlavp/platform/studies/commands.h"
#include "dlavp/platform/studies/sweep/points.h"

namespace dlavp::platform {

struct SweepOutcome {
    std::string title{};
    std::vector<Objective> objectives{};
    std::vector<SweepRow> rows{};
    std::size_t reused = 0;
    const SweepRow* best = nullptr;
};

std::string sweep_csv(const SweepOutcome& outcome);
/// The arguments and the points give each row its command line.
std::string sweep_page(const SweepOutcome& outcome, const RunArguments& arguments,
                       const std::vector<PointSettings>& points);
std::string sweep_text(const SweepOutcome& outcome);
Json sweep_json(const SweepOutcome& outcome);

}  // namespace dlavp::platform
