#include "dlavp/models/nvdla/core/layer.h"

#include "dlavp/models/nvdla/arch/pipeline_name.h"

namespace dlavp::core {
namespace {

using arch::Done;
using arch::Unit;

constexpr MilestoneEffect milestone_effects[] = {
    {Milestone::input_fetched, Unit::cdma, false, Done::cdma_dat},
    {Milestone::weights_fetched, Unit::cdma, false, Done::cdma_wt},
    {Milestone::cdma, Unit::cdma},
    {Milestone::csc, Unit::csc},
    {Milestone::cmac, Unit::cmac_a},
    {Milestone::cacc, Unit::cacc, true, Done::cacc},
    {Milestone::sdp_rdma, Unit::sdp_rdma},
    {Milestone::sdp, Unit::sdp, true, Done::sdp},
    {Milestone::pdp_rdma, Unit::pdp_rdma},
    {Milestone::pdp, Unit::pdp, true, Done::pdp},
    {Milestone::cdp_rdma, Unit::cdp_rdma},
    {Milestone::cdp, Unit::cdp, true, Done::cdp},
    {Milestone::bdma, Unit::bdma, true, Done::bdma},
    {Milestone::rubik, Unit::rubik, true, Done::rubik},
};

}  // namespace

std::string describe(const EnabledLayer& layer) {
    const std::string name = layer.label.name.empty() ? "" : " '" + layer.label.name + "'";
    return "layer " + std::to_string(layer.number) + name + " (" + arch::pipeline_name(layer.job.pipeline) + ")";
}

Unit last_unit(const arch::Job& job) {
    if (job.has_pdp()) return Unit::pdp;
    if (job.has_sdp()) return Unit::sdp;
    if (job.pipeline == arch::Pipeline::cdp) return Unit::cdp;
    return job.pipeline == arch::Pipeline::bdma ? Unit::bdma : Unit::rubik;
}

const MilestoneEffect& effect_of(Milestone milestone) { return milestone_effects[static_cast<std::size_t>(milestone)]; }

std::vector<Milestone> milestones_of(const EnabledLayer& layer) {
    std::vector<Milestone> milestones;
    milestones.reserve(std::size(milestone_effects));
    for (const MilestoneEffect& effect : milestone_effects) {
        if (layer.registers.has(effect.unit)) milestones.push_back(effect.milestone);
    }
    return milestones;
}

}  // namespace dlavp::core
