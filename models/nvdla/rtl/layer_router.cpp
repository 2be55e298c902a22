#include "dlavp/models/nvdla/rtl/layer_router.h"

#include "dlavp/models/bus/faults.h"
#include "dlavp/models/bus/kernel_time.h"
#include "dlavp/models/nvdla/rtl/layers.h"
#include "dlavp/models/nvdla/rtl/lockstep.h"
#include "dlavp/support/error.h"

namespace dlavp::rtl {

LayerRouter::LayerRouter(const core::CoreSpec& core, const Cosimulation& cosimulation, Plugin plugin)
    : core_(core), cosimulation_(cosimulation), runner_(core, cosimulation, std::move(plugin)) {
    bus::spawn_thread([this] { route_waiting(); });
}

bool LayerRouter::is_wanted(const core::EnabledLayer& layer) {
    return (cosimulation_.layers.empty() || is_chosen(cosimulation_.layers, layer)) &&
           (runner_.covers(layer.job) || runner_.covers_pooling(layer.job));
}

bool LayerRouter::is_for_design_alone(const core::EnabledLayer& layer) {
    return !cosimulation_.lockstep && core_.mode != core::Mode::functional && is_wanted(layer) &&
           runner_.covers(layer.job);
}

void LayerRouter::submit(const core::EnabledLayer& layer) {
    if (waiting_.empty() && !is_for_design_alone(layer)) return give_to_model(layer);
    waiting_.push_back(&layer);
    changed_.notify();
}

void LayerRouter::route_waiting() {
    for (;;) {
        while (waiting_.empty() || (is_for_design_alone(*waiting_.front()) && !on_model_.empty()))
            sc_core::wait(changed_);
        const core::EnabledLayer& layer = *waiting_.front();
        is_for_design_alone(layer) ? give_to_design(layer) : give_to_model(layer);
        waiting_.pop_front();
    }
}

void LayerRouter::give_to_model(const core::EnabledLayer& layer) {
    OnModel& entry = on_model_[layer.number] = {&layer, layer, milestones_of(layer).size()};
    if (layer.job.has_conv() && !std::exchange(model_holds_last_conv_, true)) {
        entry.copy.job.conv.buffer.reuse_data = entry.copy.job.conv.buffer.reuse_weights = false;
    }
    if (!waiting_.empty()) entry.copy.early = {};
    if (is_wanted(layer)) {
        entry.trial = runner_.try_out(layer, *wiring().memory);
    } else {
        runner_.skip(layer);
    }
    wiring().model->submit(entry.copy);
}

void LayerRouter::give_to_design(const core::EnabledLayer& layer) {
    const bus::Clock clock = core_.clock;
    const std::uint64_t start = clock.cycles(bus::now());
    sc_core::wait(bus::delay_until(clock.time(start)));
    const sc_core::sc_time period = bus::to_sc_time(clock.period);
    const core::Outcome outcome = runner_.run(layer, {wiring().memory, wiring().port}, static_cast<Cycles>(start),
                                              [&] { sc_core::wait(period); });
    if (layer.job.has_conv()) model_holds_last_conv_ = false;
    Interposer::finished(layer, outcome);
    for (const core::Milestone milestone : milestones_of(layer)) Interposer::reached(layer, milestone);
}

void LayerRouter::reached(const core::EnabledLayer& layer, core::Milestone milestone) {
    OnModel& entry = on_model_.at(layer.number);
    const core::EnabledLayer& original = *entry.original;
    if (--entry.milestones_ahead == 0) {
        on_model_.erase(original.number);
        changed_.notify();
    }
    Interposer::reached(original, milestone);
}

void LayerRouter::finished(const core::EnabledLayer& layer, const core::Outcome& outcome) {
    const OnModel& entry = on_model_.at(layer.number);
    core::Outcome both = outcome;
    if (entry.trial.written) {
        apply_trial(entry, outcome);
        both.rtl_cycles = entry.trial.cycles;
    }
    Interposer::finished(*entry.original, both);
}

void LayerRouter::apply_trial(const OnModel& entry, const core::Outcome& outcome) {
    datapath::Memory& memory = *wiring().memory;
    if (core_.mode == core::Mode::timing) return;
    if (!cosimulation_.lockstep) {
        return entry.trial.written->for_each_written([&](arch::Location at, auto bytes) { memory.write(at, bytes); });
    }
    const auto divergence = find_divergence(core_.config, entry.copy.job, memory, *entry.trial.written);
    if (!divergence) return;
    const std::string model_cycles = outcome.has_stalls ? std::to_string(outcome.report.cycles()) : "not timed";
    throw SimulationFault(fmt::format(
        "lockstep: {} and the model differ in {} on core {}:\n  {}.\n  Cycles: model {}, RTL {}.", cosimulation_.plugin,
        describe(entry.copy), core_.index, *divergence, model_cycles, entry.trial.cycles));
}

}  // namespace dlavp::rtl
