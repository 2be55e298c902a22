#include <algorithm>
#include <utility>

#include "dlavp/models/bus/event_log.h"
#include "dlavp/platform/soc/boot_block.h"
#include "dlavp/platform/workloads/firmware/firmware.h"
#include "dlavp/platform/workloads/messages.h"
#include "dlavp/platform/workloads/recorder.h"

namespace dlavp::platform {
namespace {

/// Builds the chip, and follows the firmware's markers.
class FirmwareSession final : devices::ControlListener {
public:
    explicit FirmwareSession(const SocSpec& spec) : soc(spec, *this), recorder_(soc) {
        soc.observe([this](const arch::Job&, const LayerRecord& layer) { add_layer(layer); });
    }

    /// Call it when the firmware has exited.
    Measurements finish() {
        bus::EventLog& log = soc.events();
        if (!started_) log.warn("the firmware set no markers, so cycles.total is the whole run");
        if (started_ && recorder_) log.warn("the end marker is missing, so cycles.total lasts until the exit");
        for (const auto& open : open_regions_) log.warn(fmt::format("the region '{}' never ended", open.first));
        inference_ended(0);
        const auto latency = static_cast<double>(inference_.cycles());
        return {{{inference_, {}, 1, latency, inference_.cycles(), latency}}, inference_.counted, log.warnings()};
    }

    Soc soc;
    std::map<std::string, FirmwareRun::Region> regions;

private:
    static constexpr std::size_t most_layers = 20'000;
    static constexpr std::size_t most_regions = 1000;

    void inference_started(std::uint32_t /*which*/) override {
        if (!std::exchange(started_, true) && recorder_) recorder_.emplace(soc);
    }

    void inference_ended(std::uint32_t /*which*/) override {
        if (recorder_) inference_ = recorder_->finish();
        recorder_.reset();
    }

    void region_started(const std::string& name) override {
        if (!open_regions_.emplace(name, soc.cycle()).second) {
            throw SimulationFault(fmt::format("the firmware starts the region '{}' again before ending it", name));
        }
        if (regions.try_emplace(name).second && regions.size() > most_regions) {
            throw SimulationFault(fmt::format("the firmware names more than {} regions", most_regions));
        }
    }

    void region_ended(const std::string& name) override {
        const auto open = open_regions_.extract(name);
        if (!open)
            throw SimulationFault(fmt::format("the firmware ends the region '{}', which it has not started", name));
        ++regions[name].count;
        regions[name].cycles += soc.cycle() - open.mapped();
    }

    void add_layer(LayerRecord layer) {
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

    bool started_ = false;
    std::optional<Recorder> recorder_;
    Inference inference_;
    std::map<std::string, std::uint64_t> open_regions_;
};

}  // namespace

void simulate_firmware(Channel& channel) {
    SocSpec spec;
    UserFirmware firmware;
    channel.receive(spec, firmware);
    const auto image = cpu_host::ElfImage::parse(firmware.elf, firmware.name);
    FirmwareSession session(spec);
    Soc& soc = session.soc;
    if (firmware.fill_seed) soc.scramble(*firmware.fill_seed);
    const auto boot = write_boot_block(soc, spec, image);
    const auto load_files = [&] {
        for (const UserFirmware::Load& load : firmware.loads) {
            std::ranges::copy(load.content, soc.memory(load.address, load.content.size()).begin());
        }
    };
    FirmwareRun run;
    try {
        run.status = static_cast<std::int32_t>(soc.run(image, boot, load_files));
    } catch (const SimulationFault&) {
        channel.send(soc.console());
        throw;
    }
    channel.send(soc.console());
    const Measurements measured = session.finish();
    run.instructions = measured.counted.instructions;
    run.regions = session.regions;
    for (const cpu_host::FunctionCost& cost : soc.profile())
        run.profile.push_back({cost.name, cost.instructions, cost.cycles});
    channel.send(measured, run);
    for (const UserFirmware::Dump& dump : firmware.dumps) {
        const auto bytes = soc.memory(dump.address, dump.bytes);
        channel.send(Bytes(bytes.begin(), bytes.end()));
    }
}

}  // namespace dlavp::platform
