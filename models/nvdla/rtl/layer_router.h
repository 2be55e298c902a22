#pragma once

#include <deque>
#include <map>
#include <systemc>

#include "dlavp/models/nvdla/core/interposer.h"
#include "dlavp/models/nvdla/rtl/layer_runner.h"

namespace dlavp::rtl {

/// Sends each of a core's layers to the model, to a design, or to both.
///
/// A layer for the design alone runs on the platform's clock and memory, with the core to itself. In lockstep, without
/// time, or if the design has only the layer's PDP, it is tried out on the design first and then runs on the model,
/// which gives the time; at its end the design's bytes are compared with the model's, or take their place.
class LayerRouter final : public core::Interposer {
public:
    LayerRouter(const core::CoreSpec& core, const Cosimulation& cosimulation, Plugin plugin);

    void submit(const core::EnabledLayer& layer) override;
    void reached(const core::EnabledLayer& layer, core::Milestone milestone) override;
    void finished(const core::EnabledLayer& layer, const core::Outcome& outcome) override;
    void reply(std::uint64_t tag, const timing::Reply& reply) override { runner_.reply(tag, reply); }

private:
    struct OnModel {
        const core::EnabledLayer* original = nullptr;
        core::EnabledLayer copy{};  ///< It fetches what the model's CBUF does not hold.
        std::size_t milestones_ahead = 0;
        TrialRun trial{};
    };

    bool is_wanted(const core::EnabledLayer& layer);
    bool is_for_design_alone(const core::EnabledLayer& layer);
    void give_to_model(const core::EnabledLayer& layer);
    void give_to_design(const core::EnabledLayer& layer);
    void route_waiting();
    void apply_trial(const OnModel& entry, const core::Outcome& outcome);

    core::CoreSpec core_;
    Cosimulation cosimulation_;
    LayerRunner runner_;
    std::deque<const core::EnabledLayer*> waiting_;  ///< The first of them is for the design alone.
    std::map<std::uint64_t, OnModel> on_model_;
    bool model_holds_last_conv_ = true;
    sc_core::sc_event changed_;
};

}  // namespace dlavp::rtl
