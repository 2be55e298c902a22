#include "dlavp/platform/workloads/network/runner.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>
#include <optional>
#include <utility>

#include "dlavp/firmware/loadable/host/layers.h"
#include "dlavp/models/bus/event_log.h"
#include "dlavp/platform/workloads/linux/guest.h"
#include "dlavp/platform/workloads/network/compatibility.h"
#include "dlavp/platform/workloads/network/frame_log.h"
#include "dlavp/platform/workloads/network/repeated_samples.h"
#include "dlavp/platform/workloads/network/samples.h"
#include "dlavp/platform/workloads/own_firmware.h"
#include "dlavp/platform/workloads/recorder.h"
#include "dlavp/support/digest.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

/// Under Linux the plan begins where the kernel's memory ends.
cpu_host::ElfImage runner_firmware(const SocSpec& spec) {
    if (spec.host.guest) return {.segments = {{kernel_memory(spec).address, kernel_memory(spec).bytes}}};
    return cpu_host::ElfImage::parse(runner_for(spec.host), "the built-in firmware", spec.host.isa);
}

/// These are a core's layers by the engine that ends them, which finishes them in this order.
using LayerQueues = std::array<std::vector<const loadable::HardwareLayer*>, loadable::engine_count>;

struct WorkloadState {
    std::vector<LayerQueues> layers{};  ///< Each of the program's cores has an entry.
    std::vector<const loadable::HostStep*> steps{};
    std::uint64_t started = 0;
    std::uint64_t delivered = 0;
    std::map<std::uint64_t, SampleData> finished_early{};
};

struct InstanceState {
    std::uint64_t sample = 0;
    std::optional<Recorder> recorder{};
    std::map<std::string, std::vector<float>> layers{};
};

/// A core has begun this inference, or has yet to.
struct CoreInference {
    std::uint32_t instance = 0;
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

Span span_of(const loadable::HostStep& step, const Instance& instance) {
    Span span{step.name, step.nodes};
    for_each_range(step, [&](arch::Region range, bool written) {
        range.at = instance.locate(range.at);
        if (range.bytes() != 0) (written ? span.writes : span.reads).push_back(range);
    });
    return span;
}

/// Answers the firmware, and measures what it does.
class RunnerSession final : devices::ControlListener {
public:
    RunnerSession(const SocSpec& spec, std::span<const NetworkJob> workloads)
        : spec_(spec),
          workloads_(workloads),
          firmware_(runner_firmware(spec)),
          plan_(make_plan(spec, workloads, firmware_)),
          instances_(plan_.instances.size()),
          queues_(spec.cores),
          swapping_for_(spec.cores),
          soc_(spec, *this),
          frames_(spec, workloads, plan_, result_.workloads) {
        for (const NetworkJob& workload : workloads) {
            states_.push_back(index_program(workload.loadable->program));
            samples_ += workload.samples;
            const std::string warning = layout_warning(*workload.loadable, spec.config);
            if (!warning.empty()) result_.warnings.push_back(warning);
        }
    }

    Measurements run() {
        load_plan(plan_, spec_, workloads_, soc_);
        // No figure covers the firmware's loading, and timing its cache misses would be a tenth of some runs.
        soc_.set_host_untimed(loading_);
        soc_.observe([this](const arch::Job& job, const core::LayerRecord& record) { layer_ended(job, record); });
        soc_.name_layers([this](std::uint32_t core, const arch::Job& job) { return layer_begun(core, job); });
        const std::uint32_t status = spec_.host.guest
                                         ? boot(open_guest_with_runner(spec_, plan_.boot_block), spec_, soc_)
                                         : soc_.run(firmware_, plan_.boot_block);
        if (status != 0 || finished_ != samples_) {
            throw SimulationFault(
                fmt::format("the firmware ended with status {} after {} of {} samples", status, finished_, samples_));
        }
        for (const std::string& warning : soc_.events().warnings()) result_.warnings.push_back(warning);
        return std::move(result_);
    }

    /// Runs the one sample of this session, and then the others of `all`.
    Measurements run_and_repeat(const NetworkJob& all) {
        std::vector<datapath::CoreJob> layers;
        soc_.observe([&](const arch::Job& job, const core::LayerRecord& record) {
            layers.push_back({record.core, job});
        });
        Measurements measured = run();
        repeat_layers(soc_, spec_.config, all, plan_.instances.front(), std::move(layers));
        return measured;
    }

private:
    std::uint32_t next_sample(std::uint32_t slot) override {
        if (std::exchange(loading_, false)) soc_.set_host_untimed(false);
        const Instance& instance = plan_.instances.at(slot);
        const NetworkJob& workload = workloads_[instance.workload];
        const std::uint64_t sample = instances_[slot].sample = states_[instance.workload].started++;
        if (workload.inputs) store_inputs(soc_, *workload.loadable, instance, workload.inputs(sample));
        return static_cast<std::uint32_t>(sample);
    }

    void inference_started(std::uint32_t slot) override {
        const Instance& instance = plan_.instances.at(slot);
        InstanceState& state = instances_[slot];
        frames_.submitted(slot, state.sample, soc_.cycle());
        if (state.sample == 0) state.recorder.emplace(soc_);
        if (!at_first_submission_) at_first_submission_ = counted_since(soc_);
        for (std::size_t i = 0; i < instance.cores.size(); ++i) {
            CoreInference inference{slot, &states_[instance.workload].layers[i]};
            for (const auto& layers : *inference.layers) inference.left += layers.size();
            if (inference.left != 0) queues_[instance.cores[i]].push_back(inference);
        }
    }

    core::LayerLabel layer_begun(std::uint32_t core, const arch::Job& job) {
        if (swapping_for_.at(core)) return {"SRAM swap", {}, true, 0};
        const auto engine = static_cast<std::size_t>(loadable::last_engine(job.pipeline));
        for (CoreInference& inference : queues_.at(core)) {
            if (inference.begun[engine] == (*inference.layers)[engine].size()) continue;
            const loadable::HardwareLayer& layer = *(*inference.layers)[engine][inference.begun[engine]++];
            return {layer.name, layer.nodes, instances_[inference.instance].sample != 0, layer.macs};
        }
        return {};
    }

    void layer_ended(const arch::Job& job, const core::LayerRecord& record) {
        if (const auto slot = swapping_for_.at(record.core)) return count_layer(*slot, record);
        std::deque<CoreInference>& queue = queues_.at(record.core);
        const auto engine = static_cast<std::size_t>(loadable::last_engine(job.pipeline));
        CoreInference& inference = queue.at(0);
        const loadable::HardwareLayer& layer = *(*inference.layers)[engine].at(inference.done[engine]++);
        const Instance& instance = plan_.instances[inference.instance];
        InstanceState& state = instances_[inference.instance];
        count_layer(inference.instance, record);
        if (--inference.left == 0) queue.pop_front();

        if (!workloads_[instance.workload].keeps_layers || layer.result.views.empty()) return;
        std::vector<float>& values = state.layers[layer.result.name];
        values.resize(element_count(layer.result.shape), NAN);
        fetch_tensor(soc_, Soc::Side::card, instance, layer.result, values);
    }

    void count_layer(std::uint32_t slot, const core::LayerRecord& record) {
        frames_.layer_ended(slot, record);
        if (auto& recorder = instances_[slot].recorder) recorder->add_layer(record);
    }

    /// On a shared core, the inference that has it comes first in the queue.
    void scheduled(std::uint32_t slot, dlavp_scheduling_event event) {
        frames_.scheduled(slot, event, soc_.cycle());
        if (event != DLAVP_CORES_SWAPPING && event != DLAVP_CORES_RUNNING) return;
        for (const std::uint32_t core : plan_.instances[slot].cores) {
            swapping_for_[core] = event == DLAVP_CORES_SWAPPING ? std::optional(slot) : std::nullopt;
            const auto own = std::ranges::find(queues_[core], slot, &CoreInference::instance);
            if (own != queues_[core].end()) std::iter_swap(queues_[core].begin(), own);
        }
    }

    void operator_started(std::uint32_t which) override {
        const std::uint32_t slot = which >> DLAVP_OPERATOR_INSTANCE_SHIFT;
        const Instance& instance = plan_.instances.at(slot);
        const loadable::HostStep& step =
            *states_[instance.workload].steps.at(which - (slot << DLAVP_OPERATOR_INSTANCE_SHIFT));
        const NetworkJob& workload = workloads_[instance.workload];
        frames_.operator_started(slot, soc_.cycle());
        if (workload.stand_in_values) store_stand_ins(soc_, workload.loadable->program, instance, step);
        if (auto& recorder = instances_[slot].recorder) recorder->begin_host_operator(span_of(step, instance));
    }

    void operator_ended(std::uint32_t which) override {
        frames_.operator_ended(soc_.cycle());
        if (auto& recorder = instances_.at(which >> DLAVP_OPERATOR_INSTANCE_SHIFT).recorder) {
            recorder->end_host_operator();
        }
    }

    std::uint32_t call(std::uint32_t service, const Arguments& arguments) override {
        if (service == DLAVP_SERVICE_SCHEDULED)
            scheduled(arguments[0], static_cast<dlavp_scheduling_event>(arguments[1]));
        if (service > DLAVP_SERVICE_COPIES_DONE) return 0;
        if (service == DLAVP_SERVICE_STREAM_START) {
            frames_.stream_started(soc_.cycle());
            at_stream_start_ = counted_since(soc_);
        } else if (auto& recorder = instances_.at(arguments[0]).recorder;
                   recorder && service == DLAVP_SERVICE_COPY_QUEUED) {
            const arch::Region bytes{{arch::Ram::dram, arguments[2]}, arguments[3]};
            recorder->begin_copy(
                {.name = arguments[1] != 0 ? "copy to card" : "copy to host", .reads = {bytes}, .writes = {bytes}});
        } else if (recorder && service == DLAVP_SERVICE_COPIES_DONE) {
            recorder->end_copies();
        }
        return 0;
    }

    void inference_ended(std::uint32_t slot) override {
        const Instance& instance = plan_.instances.at(slot);
        InstanceState& state = instances_[slot];
        WorkloadMeasurements& measured = result_.workloads[instance.workload];
        if (state.recorder) {
            measured.first = state.recorder->finish();
            measured.regions = placed_regions(workloads_[instance.workload].loadable->program, instance);
            state.recorder.reset();
        }
        frames_.ended(slot, soc_.cycle());
        deliver_outputs(instance, state);
        if (++finished_ != samples_) return;
        result_.counted = counted_since(soc_, at_first_submission_.value());
        if (at_stream_start_) result_.stream = counted_since(soc_, *at_stream_start_);
    }

    /// Cores may finish out of turn.
    void deliver_outputs(const Instance& instance, InstanceState& ended) {
        const NetworkJob& workload = workloads_[instance.workload];
        if (!workload.outputs) return;
        WorkloadState& state = states_[instance.workload];
        SampleData& data = state.finished_early[ended.sample] = fetch_outputs(soc_, workload, instance);
        data.layers = std::exchange(ended.layers, {});
        while (auto next = state.finished_early.extract(state.delivered)) {
            workload.outputs(state.delivered++, std::move(next.mapped()));
        }
    }

    const SocSpec& spec_;
    std::span<const NetworkJob> workloads_;
    cpu_host::ElfImage firmware_;
    Plan plan_;
    std::vector<WorkloadState> states_;
    std::vector<InstanceState> instances_;
    std::vector<std::deque<CoreInference>> queues_;           ///< Each core has a queue.
    std::vector<std::optional<std::uint32_t>> swapping_for_;  ///< Each core may be copying SRAM for an instance.
    Soc soc_;

    Measurements result_;
    FrameLog frames_;
    std::optional<Counters> at_first_submission_;
    std::optional<Counters> at_stream_start_;
    bool loading_ = !spec_.host.guest;  ///< Linux needs time to pass while it boots.
    std::uint64_t samples_ = 0;
    std::uint64_t finished_ = 0;
};

}  // namespace

void check_workloads(const SocSpec& spec, std::span<const NetworkJob> workloads) {
    make_plan(spec, workloads, runner_firmware(spec));
}

std::string runner_digest(const SocSpec& spec) {
    return spec.host.guest ? open_guest_with_runner(spec, 0).digest() : Digest().add(runner_for(spec.host)).finish();
}

Measurements simulate(const SocSpec& spec, std::span<const NetworkJob> workloads) {
    if (!can_repeat_layers(spec, workloads)) return RunnerSession(spec, workloads).run();
    const NetworkJob first = first_sample_of(workloads.front());
    return RunnerSession(spec, {&first, 1}).run_and_repeat(workloads.front());
}

}  // namespace dlavp::platform
