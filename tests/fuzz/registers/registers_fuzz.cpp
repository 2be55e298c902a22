#include <algorithm>
#include <cstring>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/core/controller.h"
#include "dlavp/models/nvdla/datapath/datapath.h"
#include "dlavp/models/nvdla/timing/estimate.h"
#include "dlavp/support/error.h"

namespace dlavp::core {
namespace {

/// A core's controller, whose layers finish when the input says so. Whatever it admits must be safe to compute and
/// time.
class FuzzedCore final : Backend, datapath::Memory {
public:
    explicit FuzzedCore(const arch::Config& config)
        : config_(config), controller_({config}, *this, events_, hazards_) {}

    void act(std::uint32_t word_address, std::uint32_t value) {
        constexpr std::uint32_t reading = 0x8000;
        const Controller::Request request{std::uint64_t{word_address % reading} * 4, ++cycle_};
        if (word_address < reading) return controller_.write(request, value);
        controller_.read(request);
        if (value % 2 == 1) finish_oldest();
    }

    void end() {
        while (!waiting_.empty()) finish_oldest();
        static_cast<void>(controller_.explain_silence());
    }

private:
    static constexpr std::uint64_t most_bytes = 1 << 14;
    static constexpr std::uint64_t most_macs = 1 << 20;

    bool is_small(const EnabledLayer& layer) const {
        std::uint64_t bytes =
            layer.job.has_sdp() ? layer.job.sdp.input.size.positions() * layer.job.sdp.input.size.channels : 0;
        for_each_region(config_, layer.job, [&](arch::Role, const arch::Region& region) { bytes += region.bytes(); });
        return bytes <= most_bytes && make_record(config_, 0, layer, {}).macs <= most_macs;
    }

    void finish_oldest() {
        if (waiting_.empty()) return;
        const EnabledLayer& layer = *waiting_.front();
        waiting_.pop_front();
        Outcome outcome;
        if (is_small(layer)) {
            arch::Job job = layer.job;
            job.conv.buffer.reuse_data = job.conv.buffer.reuse_weights = false;
            outcome = {.report = timing::estimate(config_, job),
                       .statistics = datapath::Datapath(config_, *this).run(job)};
        }
        controller_.finished(layer, outcome);
        for (const Milestone milestone : milestones_of(layer)) controller_.reached(layer, milestone);
    }

    void submit(const EnabledLayer& layer) override { waiting_.push_back(&layer); }
    Cycles now() const override { return cycle_; }
    bool has_memory(arch::Location at) override { return at.address <= UINT32_MAX; }
    void raised(std::uint32_t) override {}

    std::uint8_t* direct(arch::Location, std::uint64_t, bool) override { return nullptr; }
    void read(arch::Location at, std::span<std::uint8_t> bytes) override {
        std::ranges::generate(bytes, [&] { return static_cast<std::uint8_t>(at.address++ * 167); });
    }
    void write(arch::Location, std::span<const std::uint8_t>) override {}

    arch::Config config_;
    bus::EventLog events_;
    bus::HazardTracker hazards_;
    Controller controller_;
    std::deque<const EnabledLayer*> waiting_;
    Cycles cycle_ = 0;
};

}  // namespace
}  // namespace dlavp::core

/// A byte that picks the preset, then accesses: a 16-bit word address, with its top bit set to read, and a 32-bit
/// value.
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
    using namespace dlavp;
    constexpr std::size_t access_bytes = 6;
    if (size == 0) return 0;
    core::FuzzedCore fuzzed(arch::presets[data[0] % std::size(arch::presets)].config);
    try {
        for (std::size_t at = 1; at + access_bytes <= size; at += access_bytes) {
            std::uint32_t value = 0;
            std::memcpy(&value, data + at + 2, sizeof value);
            fuzzed.act(data[at] | data[at + 1] << 8U, value);
        }
        fuzzed.end();
    } catch (const SimulationFault&) {
        return 0;
    }
    return 0;
}
