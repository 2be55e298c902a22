#include "dlavp/platform/workloads/network/runner.h"

#include <algorithm>
#include <deque>
#include <map>
#include <optional>

#include "dlavp/firmware/images/images.h"
#include "dlavp/firmware/loadable/host/layers.h"
#include "dlavp/platform/workloads/network/fitness.h"
#include "dlavp/platform/workloads/network/recorder.h"
#include "dlavp/platform/workloads/network/samples.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

const cpu_host::ElfImage& runner_firmware() {
    static const cpu_host::ElfImage image = cpu_host::ElfImage::parse(embedded_firmware(), "the built-in firmware");
    return image;
}

/// A core's layers by the engine that ends them, which finishes them in this order.
using LayerQueues = std::array<std::vector<const loadable::HardwareLayer*>, loadable::engine_count>;

struct WorkloadState {
    std::vector<LayerQueues> layers{};  ///< for each of the program's cores
    std::vector<const loadable::HostStep*> steps{};
    std::uint64_t started = 0;
    std::uint64_t delivered = 0;
    std::map<std::uint64_t, SampleData> finished_early{};
    double summed_latency = 0;  ///< of the later inferences
};

struct InstanceState {
    std::uint64_t sample = 0;
    std::uint64_t submitted = 0;
    std::optional<Recorder> recorder{};
};

/// An inference that a core has begun, or has yet to.
struct Turn {
    std::size_t instance = 0;
    const LayerQueues* layers = nullptr;
    std::array<std::size_t, loadable::engine_count> done{};
    std::size_t left = 0;
    std::array<std::size_t, loadable::engine_count> begun{};
};

WorkloadState index_program(const loadable::Program& program) {
    WorkloadState state{std::vector<LayerQueues>(program.cores)};
    for_each_task(program, [&](const loadable::Task& task) {
        for (const loadable::HostStep& step : task.steps) state.steps.push_back(&step);
        for (const loadable::HardwareLayer& layer : task.layers) {
            state.layers[task.core][static_cast<std::size_t>(loadable::last_engine(layer.job.pipeline))].push_back(
                &layer);
        }
    });
    return state;
}

std::vector<PlacedRegion> placed_regions(const loadable::Program& program, const Instance& instance) {
    constexpr const char* uses[] = {"constants", "scratch", "input", "output"};
    std::vector<PlacedRegion> regions;
    for (const loadable::Region& region : program.regions) {
        regions.push_back({fmt::format("{} {}", uses[static_cast<std::size_t>(region.use)], regions.size()),
                           instance.locate(region.at), region.size});
    }
    return regions;
}

/// Answers the firmware, and measures what it does.
class Session final : cpu_host::ControlListener {
public:
    Session(const SocSpec& spec, std::span<const NetworkJob> workloads, const SimulationProgress& progress)
        : spec_(spec),
          workloads_(workloads),
          progress_(progress),
          firmware_(runner_firmware()),
          plan_(make_plan(spec, workloads, firmware_)),
          instances_(plan_.instances.size()),
          turns_(spec.cores),
          system_(spec, *this) {
        for (const NetworkJob& workload : workloads) {
            states_.push_back(index_program(workload.loadable->program));
            result_.workloads.push_back({.samples = workload.samples});
            samples_ += workload.samples;
            const std::string doubt = doubt_about(*workload.loadable, spec.config);
            if (!doubt.empty()) result_.warnings.push_back(doubt);
        }
    }

    Measurements run() {
        load_plan(plan_, spec_, workloads_, system_);
        system_.observe([this](const arch::Job& job, const core::LayerRecord& event) { layer_ended(job, event); });
        system_.name_layers([this](std::uint32_t core, const arch::Job& job) { return layer_begun(core, job); });
        const std::uint32_t status = system_.run(firmware_, static_cast<std::uint32_t>(plan_.boot_block));
        if (status != 0 || finished_ != samples_) {
            throw SimulationFault(
                fmt::format("the firmware ended with status {} after {} of {} samples", status, finished_, samples_));
        }
        for (const std::string& warning : system_.events().warnings()) result_.warnings.push_back(warning);
        return std::move(result_);
    }

private:
    /// The counters that Measurements reports, as they stand now.
    Measurements counters() const {
        return {{},
                system_.cycle(),
                system_.instructions(),
                system_.dram_statistics(),
                system_.sram_statistics(),
                system_.traffic_bytes()};
    }

    std::uint32_t next_sample(std::uint32_t slot) override {
        const Instance& instance = plan_.instances.at(slot);
        const NetworkJob& workload = workloads_[instance.workload];
        const std::uint64_t sample = instances_[slot].sample = states_[instance.workload].started++;
        if (workload.inputs) store_inputs(system_, *workload.loadable, instance, workload.inputs(sample));
        return static_cast<std::uint32_t>(sample);
    }

    void inference_started(std::uint32_t slot) override {
        const Instance& instance = plan_.instances.at(slot);
        InstanceState& state = instances_[slot];
        state.submitted = system_.cycle();
        if (state.sample == 0) state.recorder.emplace(instance, state.submitted);
        if (!at_first_submission_) at_first_submission_ = counters();
        for (std::size_t i = 0; i < instance.cores.size(); ++i) {
            Turn turn{slot, &states_[instance.workload].layers[i]};
            for (const auto& queue : *turn.layers) turn.left += queue.size();
            if (turn.left != 0) turns_[instance.cores[i]].push_back(turn);
        }
    }

    core::LayerLabel layer_begun(std::uint32_t core, const arch::Job& job) {
        const auto engine = static_cast<std::size_t>(loadable::last_engine(job.pipeline));
        for (Turn& turn : turns_.at(core)) {
            if (turn.begun[engine] == (*turn.layers)[engine].size()) continue;
            const loadable::HardwareLayer& layer = *(*turn.layers)[engine][turn.begun[engine]++];
            return {layer.name, layer.nodes, instances_[turn.instance].sample != 0};
        }
        return {};
    }

    void layer_ended(const arch::Job& job, const core::LayerRecord& event) {
        std::deque<Turn>& turns = turns_.at(event.core);
        const auto engine = static_cast<std::size_t>(loadable::last_engine(job.pipeline));
        Turn& turn = turns.at(0);
        const loadable::HardwareLayer& layer = *(*turn.layers)[engine].at(turn.done[engine]++);
        const Instance& instance = plan_.instances[turn.instance];
        InstanceState& state = instances_[turn.instance];
        if (--turn.left == 0) turns.pop_front();

        if (state.recorder) state.recorder->add_layer(layer, event);
        if (const auto& layer_done = workloads_[instance.workload].layer_done) {
            layer_done(state.sample, layer, [&](const loadable::StoredTensor& tensor, std::span<float> values) {
                fetch_tensor(system_, Soc::Side::card, instance, tensor, values);
            });
        }
    }

    void operator_started(std::uint32_t which) override {
        const std::uint32_t slot = which >> DLAVP_OPERATOR_INSTANCE_SHIFT;
        const std::uint32_t step = which - (slot << DLAVP_OPERATOR_INSTANCE_SHIFT);
        if (auto& recorder = instances_.at(slot).recorder) {
            recorder->begin_step(*states_[plan_.instances[slot].workload].steps.at(step), system_.cycle());
        }
    }

    void operator_ended(std::uint32_t which) override {
        if (auto& recorder = instances_.at(which >> DLAVP_OPERATOR_INSTANCE_SHIFT).recorder) {
            recorder->end_step(system_.cycle());
        }
    }

    std::uint32_t call(std::uint32_t service, const Arguments& arguments) override {
        if (service == DLAVP_SERVICE_STREAM_START) {
            stream_start_ = system_.cycle();
        } else if (auto& recorder = instances_.at(arguments[0]).recorder;
                   recorder && service == DLAVP_SERVICE_COPY_QUEUED) {
            recorder->begin_copy(arguments[1] != 0, {arguments[2], arguments[3]}, system_.cycle());
        } else if (recorder && service == DLAVP_SERVICE_COPIES_DONE) {
            recorder->end_copies(system_.cycle());
        }
        return 0;
    }

    void inference_ended(std::uint32_t slot) override {
        const Instance& instance = plan_.instances.at(slot);
        InstanceState& state = instances_[slot];
        WorkloadMeasurements& measured = result_.workloads[instance.workload];
        if (state.recorder) {
            measured.first = state.recorder->finish(system_.cycle());
            measured.regions = placed_regions(workloads_[instance.workload].loadable->program, instance);
            state.recorder.reset();
        }
        measure_latency(instance.workload, state);
        deliver_outputs(instance, state.sample);
        if (++finished_ == samples_) measure_whole_run();
        if (progress_) progress_(finished_, samples_);
    }

    void measure_latency(std::size_t index, const InstanceState& state) {
        const NetworkJob& workload = workloads_[index];
        if (state.sample == 0 && workload.samples > 1) return;
        WorkloadMeasurements& measured = result_.workloads[index];
        const bus::Time period = spec_.host.clock.time(period_in_host_cycles(spec_, workload));
        const bool is_frame = period != 0 && state.sample != 0;
        const std::uint64_t now = system_.cycle();
        const std::uint64_t release =
            is_frame ? std::min(stream_start_ + spec_.clock.cycles((state.sample - 1) * period), state.submitted)
                     : state.submitted;
        const std::uint64_t latency = now - release;
        const auto counted = static_cast<double>(std::max<std::uint64_t>(workload.samples - 1, 1));

        states_[index].summed_latency += static_cast<double>(latency);
        measured.mean_latency_cycles = states_[index].summed_latency / counted;
        measured.worst_latency_cycles = std::max(measured.worst_latency_cycles, latency);
        if (period != 0 && spec_.clock.time(latency) > period) ++measured.missed_deadlines;
        // Frames cannot go through faster than they come.
        measured.cycles_per_inference =
            std::max(static_cast<double>(state.sample == 0 ? latency : now - stream_start_) / counted,
                     static_cast<double>(period) / static_cast<double>(spec_.clock.period));
    }

    /// Cores may finish out of turn.
    void deliver_outputs(const Instance& instance, std::uint64_t sample) {
        const NetworkJob& workload = workloads_[instance.workload];
        if (!workload.outputs) return;
        WorkloadState& state = states_[instance.workload];
        state.finished_early[sample] = fetch_outputs(system_, *workload.loadable, instance);
        while (auto next = state.finished_early.extract(state.delivered)) {
            workload.outputs(state.delivered++, std::move(next.mapped()));
        }
    }

    void measure_whole_run() {
        const Measurements now = counters();
        const Measurements& before = at_first_submission_.value();
        result_.cycles = now.cycles - before.cycles;
        result_.instructions = now.instructions - before.instructions;
        result_.dram = now.dram - before.dram;
        result_.sram = now.sram - before.sram;
        for (std::size_t i = 0; i < now.traffic_bytes.size(); ++i) {
            result_.traffic_bytes.push_back(now.traffic_bytes[i] - before.traffic_bytes[i]);
        }
    }

    const SocSpec& spec_;
    std::span<const NetworkJob> workloads_;
    const SimulationProgress& progress_;
    const cpu_host::ElfImage& firmware_;
    Plan plan_;
    std::vector<WorkloadState> states_;
    std::vector<InstanceState> instances_;
    std::vector<std::deque<Turn>> turns_;  ///< for each core
    Soc system_;

    Measurements result_;
    std::optional<Measurements> at_first_submission_;
    std::uint64_t stream_start_ = 0;
    std::uint64_t samples_ = 0;
    std::uint64_t finished_ = 0;
};

}  // namespace

void check_workloads(const SocSpec& spec, std::span<const NetworkJob> workloads) {
    make_plan(spec, workloads, runner_firmware());
}

Measurements simulate(const SocSpec& spec, std::span<const NetworkJob> workloads, const SimulationProgress& progress) {
    return Session(spec, workloads, progress).run();
}

std::span<const std::uint8_t> embedded_firmware() { return firmware::runner_image(); }

}  // namespace dlavp::platform
