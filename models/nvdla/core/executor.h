#pragma once

#include <cstdint>
#include <optional>

#include "dlavp/models/nvdla/core/layer.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::core {

struct Outcome {
    timing::LayerReport report{};
    bool has_stalls = true;  ///< Otherwise only the report's start, end and traffic are known.
    datapath::Statistics statistics{};
    std::optional<std::uint64_t> rtl_cycles{};
};

/// What an executor tells of a layer. Both may submit further layers.
class Progress {
public:
    virtual ~Progress() = default;

    /// Once for each of milestones_of(layer). Each unit must finish its layers in the order of their submission.
    virtual void reached(const EnabledLayer& layer, Milestone milestone) = 0;
    /// The results are in memory. Comes before the last milestone.
    virtual void finished(const EnabledLayer& layer, const Outcome& outcome) = 0;
};

/// Runs legal layers: on the model, on RTL, or on both.
class Executor {
public:
    virtual ~Executor() = default;

    /// Called from a thread. The layer stays where it is until its last milestone.
    virtual void submit(const EnabledLayer& layer) = 0;
};

}  // namespace dlavp::core
