#include "dlavp/platform/application/application.h"

#include <zlib.h>

#include <algorithm>

#include "dlavp/platform/soc/boot_block.h"
#include "dlavp/platform/workloads/network/recorder.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

/// Follows the firmware's markers.
class MarkerLog final : public cpu_host::ControlListener {
public:
    void watch(Soc& system) {
        system_ = &system;
        system.observe([this](const arch::Job& job, const core::LayerRecord& event) { add_layer(job, event); });
        begin();
    }

    /// Call it when the firmware has exited.
    void report(ApplicationOutcome& outcome) {
        if (!started_) warnings_.emplace_back("the firmware set no markers, so cycles.total is the whole run");
        if (started_ && !ended_)
            warnings_.emplace_back("the end marker is missing, so cycles.total lasts until the exit");
        if (!ended_) end();
        for (const auto& open : open_regions_)
            warnings_.push_back(fmt::format("the region '{}' never ended", open.first));
        outcome.measured = measured_;
        outcome.measured.warnings = system_->events().warnings();
        outcome.measured.warnings.insert(outcome.measured.warnings.end(), warnings_.begin(), warnings_.end());
        outcome.regions = regions_;
    }

private:
    static constexpr std::size_t most_layers = 20'000;
    static constexpr std::size_t most_regions = 1000;

    void inference_started(std::uint32_t /*which*/) override {
        if (!std::exchange(started_, true) && !ended_) begin();
    }
    void inference_ended(std::uint32_t /*which*/) override {
        if (!ended_) end();
    }

    void region_started(const std::string& name) override {
        if (!open_regions_.emplace(name, system_->cycle()).second) {
            throw SimulationFault(fmt::format("the firmware starts the region '{}' again before ending it", name));
        }
        if (regions_.try_emplace(name).second && regions_.size() > most_regions) {
            throw SimulationFault(fmt::format("the firmware names more than {} regions", most_regions));
        }
    }
    void region_ended(const std::string& name) override {
        const auto open = open_regions_.extract(name);
        if (!open)
            throw SimulationFault(fmt::format("the firmware ends the region '{}', which it has not started", name));
        ++regions_[name].count;
        regions_[name].cycles += system_->cycle() - open.mapped();
    }

    void begin() {
        inference_ = {};
        start_ = system_->cycle();
        before_ = {.instructions = system_->instructions(),
                   .dram = system_->dram_statistics(),
                   .sram = system_->sram_statistics(),
                   .traffic_bytes = system_->traffic_bytes()};
    }

    void end() {
        ended_ = true;
        const std::uint64_t cycles = system_->cycle() - start_;
        close_inference(inference_, cycles);
        const auto latency = static_cast<double>(cycles);
        measured_ = {.workloads = {{.first = inference_,
                                    .samples = 1,
                                    .mean_latency_cycles = latency,
                                    .worst_latency_cycles = cycles,
                                    .cycles_per_inference = latency}},
                     .cycles = cycles,
                     .instructions = system_->instructions() - before_.instructions,
                     .dram = system_->dram_statistics() - before_.dram,
                     .sram = system_->sram_statistics() - before_.sram,
                     .traffic_bytes = system_->traffic_bytes()};
        for (std::size_t i = 0; i < before_.traffic_bytes.size(); ++i)
            measured_.traffic_bytes[i] -= before_.traffic_bytes[i];
    }

    void add_layer(const arch::Job& job, const core::LayerRecord& event) {
        if (ended_) return;
        if (event.start < start_) {
            system_->events().warn("a layer that began before the start marker is left out of the result");
        } else if (inference_.layers.size() == most_layers) {
            system_->events().warn(
                fmt::format("only the first {} layers are in the result, and the rest count as the "
                            "host's time; set the markers around fewer",
                            most_layers));
        } else {
            add_layer_span(inference_, {.name = fmt::format("core {} layer {}", event.core, event.number), .job = job},
                           event, start_);
        }
    }

    Soc* system_ = nullptr;
    bool started_ = false;
    bool ended_ = false;
    std::uint64_t start_ = 0;
    Inference inference_;
    Measurements before_;
    Measurements measured_;
    std::map<std::string, std::uint64_t> open_regions_;
    std::map<std::string, NamedRegion> regions_;
    std::vector<std::string> warnings_;
};

}  // namespace

ApplicationOutcome run_application(const Scenario& scenario, const Application& application,
                                   const std::string& folder) {
    MarkerLog markers;
    SocSpec spec = scenario.system;
    spec.cosimulation.folder = folder;
    Soc system(spec, markers);
    markers.watch(system);
    if (scenario.application.random_fill) system.scramble(scenario.application.seed);
    const std::uint32_t boot = write_boot_block(system, scenario.system, application.firmware);
    const auto load_files = [&] {
        for (const Application::Load& load : application.loads) {
            std::ranges::copy(load.content, system.memory(load.address, load.content.size()).begin());
        }
    };
    const auto save_console = [&] {
        if (!folder.empty()) write_file(folder + "/console.txt", system.console());
    };
    ApplicationOutcome outcome;
    try {
        outcome.status = static_cast<std::int32_t>(system.run(application.firmware, boot, load_files));
    } catch (const SimulationFault&) {
        save_console();
        throw;
    }
    save_console();
    markers.report(outcome);
    outcome.profile = system.profile();
    for (const Application::Dump& dump : application.dumps) {
        const auto bytes = system.memory(dump.address, dump.bytes);
        outcome.dump_crcs.push_back(static_cast<std::uint32_t>(crc32_z(0, bytes.data(), bytes.size())));
        if (!folder.empty()) write_file(folder + "/" + dump.file, bytes);
    }
    return outcome;
}

}  // namespace dlavp::platform
