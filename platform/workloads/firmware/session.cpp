#include "dlavp/platform/workloads/firmware/session.h"

#include <utility>

#include "dlavp/models/bus/event_log.h"
#include "dlavp/platform/workloads/messages.h"

namespace dlavp::platform {

FirmwareSession::FirmwareSession(const SocSpec& spec) : soc(spec, *this), recorder_(soc) {
    soc.observe([this](const arch::Job&, const LayerRecord& layer) { add_layer(layer); });
}

void FirmwareSession::report(Channel& channel, const std::function<std::uint32_t()>& simulate) {
    FirmwareRun run;
    try {
        run.status = static_cast<std::int32_t>(simulate());
    } catch (const SimulationFault&) {
        channel.send(soc.console());
        throw;
    }
    channel.send(soc.console());
    const Measurements measured = finish();
    run.instructions = measured.counted.instructions;
    run.regions = regions_;
    for (const cpu_host::FunctionCost& cost : soc.profile())
        run.profile.push_back({cost.name, cost.instructions, cost.cycles});
    channel.send(measured, run);
}

void FirmwareSession::inference_started(std::uint32_t /*which*/) {
    if (!std::exchange(started_, true) && recorder_) recorder_.emplace(soc);
}

void FirmwareSession::inference_ended(std::uint32_t /*which*/) {
    if (recorder_) inference_ = recorder_->finish();
    recorder_.reset();
}

Measurements FirmwareSession::finish() {
    bus::EventLog& log = soc.events();
    if (!started_) log.warn("the firmware set no markers, so cycles.total is the whole run");
    if (started_ && recorder_) log.warn("the end marker is missing, so cycles.total lasts until the exit");
    for (const auto& open : open_regions_) log.warn(fmt::format("the region '{}' never ended", open.first));
    inference_ended(0);
    const auto latency = static_cast<double>(inference_.cycles());
    return {{{inference_, {}, 1, latency, inference_.cycles(), latency}}, inference_.counted, log.warnings()};
}

void FirmwareSession::region_started(const std::string& name) {
    if (!open_regions_.emplace(name, soc.cycle()).second) {
        throw SimulationFault(fmt::format("the firmware starts the region '{}' again before ending it", name));
    }
    if (regions_.try_emplace(name).second && regions_.size() > most_regions) {
        throw SimulationFault(fmt::format("the firmware names more than {} regions", most_regions));
    }
}

void FirmwareSession::region_ended(const std::string& name) {
    const auto open = open_regions_.extract(name);
    if (!open) throw SimulationFault(fmt::format("the firmware ends the region '{}', which it has not started", name));
    ++regions_[name].count;
    regions_[name].cycles += soc.cycle() - open.mapped();
}

void FirmwareSession::add_layer(LayerRecord layer) {
    if (!recorder_) return;
    if (layer.start < recorder_->start()) {
        soc.events().warn("a layer that began before the start marker is left out of the result");
    } else if (recorder_->layers() == most_layers) {
        soc.events().warn(
            fmt::format("only the first {} layers are in the result, and the rest count as the "
                        "host's time; set the markers around fewer",
                        most_layers));
    } else {
        layer.name = fmt::format("core {} layer {}", layer.core, layer.number);
        recorder_->add_layer(std::move(layer));
    }
}

}  // namespace dlavp::platform
