#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>
#include <numeric>

#include "dlavp/models/bus/event_log.h"
#include "dlavp/platform/result/time_shares.h"
#include "dlavp/platform/soc/boot_block.h"
#include "dlavp/platform/workloads/learning/learning.h"
#include "dlavp/platform/workloads/messages.h"
#include "dlavp/platform/workloads/own_firmware.h"
#include "dlavp/platform/workloads/recorder.h"

namespace dlavp::platform {
namespace {

/// Builds the chip, hands the firmware its samples, and records each forward pass.
class LearningSession final : devices::ControlListener {
public:
    LearningSession(const SocSpec& spec, const LearningTask& task, Channel& channel)
        : spec_(spec), task_(task), channel_(channel), soc_(spec, *this) {
        constexpr std::uint32_t most_points = 40;
        outcome_.learning.curve.resize(std::min(task.header.steps, most_points));
        outcome_.measured.workloads.push_back({.samples = task.header.tests});
    }

    LearningOutcome run() {
        const auto image = cpu_host::ElfImage::parse(own_firmware(OwnProgram::lifelong, spec_.host.isa),
                                                     "the learning firmware", spec_.host.isa);
        soc_.observe([this](const arch::Job&, LayerRecord layer) {
            layer.name = "concept nodes";
            if (recorder_) recorder_->add_layer(std::move(layer));
        });
        if (soc_.run(image, write_boot_block(soc_, spec_, image)) != 0 ||
            outcome_.logits.size() != task_.header.tests) {
            throw SimulationFault("the learning firmware ended before its last test");
        }
        outcome_.measured.counted = counted_since(soc_);
        outcome_.measured.warnings = soc_.events().warnings();
        average_curve();
        return std::move(outcome_);
    }

private:
    void inference_started(std::uint32_t /*which*/) override { pass_start_ = recorder_.emplace(soc_).start(); }

    void inference_ended(std::uint32_t /*which*/) override {
        if (recorder_) pass_ = recorder_->finish();
    }

    std::uint32_t call(std::uint32_t service, const Arguments& arguments) override {
        const std::size_t sample = outcome_.learning.steps % task_.training_labels.size();
        switch (service) {
            case DLAVP_SERVICE_TASK:
                std::memcpy(soc_.memory(arguments[0], sizeof task_.header).data(), &task_.header, sizeof task_.header);
                break;
            case DLAVP_SERVICE_TRAIN:
                store(task_.training_samples, sample, arguments[0]);
                return static_cast<std::uint32_t>(task_.training_labels[sample]);
            case DLAVP_SERVICE_LEARNT:
                end_step(arguments[0] == task_.training_labels[sample], arguments[1], arguments[2]);
                break;
            case DLAVP_SERVICE_TEST:
                store(task_.test_samples, outcome_.logits.size(), arguments[0]);
                break;
            case DLAVP_SERVICE_ANSWER:
                take_answer(arguments[0]);
                break;
            default:
                throw SimulationFault(fmt::format("the learning firmware asks for the unknown service {}", service));
        }
        return 0;
    }

    void count_sample() {
        channel_.post(true);
        channel_.send_soon();
    }

    void store(const Bytes& samples, std::size_t index, std::uint32_t address) {
        const std::size_t size = task_.header.inputs;
        std::ranges::copy(std::span(samples).subspan(index * size, size), soc_.memory(address, size).begin());
    }

    /// Until `average_curve`, each point holds its own steps and their sums.
    void end_step(bool right, std::uint32_t nodes, std::uint32_t change) {
        Learning& learning = outcome_.learning;
        LearningPoint& point = learning.curve[learning.steps++ * learning.curve.size() / task_.header.steps];
        ++point.steps;
        point.accuracy += right;
        learning.nodes = point.nodes = nodes;
        learning.expanded += change == DLAVP_EXPANDED;
        learning.generalised += change == DLAVP_GENERALISED;
        learning.forgotten = learning.expanded - learning.generalised - nodes;

        const auto add = [&](Bottleneck cause, std::uint64_t cycles) {
            point.cycles[static_cast<std::size_t>(cause)] += static_cast<double>(cycles);
        };
        for (const LayerRecord& layer : pass_.layers) {
            const std::uint64_t weights =
                stalled(layer, std::array{timing::Stall::weight_fetch, timing::Stall::weight_load});
            add(Bottleneck::mac_array, layer.work);
            add(Bottleneck::weight_supply, weights);
            add(Bottleneck::other_stalls, layer.cycles() - layer.work - weights);
        }
        add(Bottleneck::host_in_pass, pass_.host_cycles());
        add(Bottleneck::learning, soc_.cycle() - pass_start_ - pass_.cycles());
        count_sample();
    }

    void average_curve() {
        std::uint64_t steps = 0;
        for (LearningPoint& point : outcome_.learning.curve) {
            const auto count = static_cast<double>(point.steps);
            const double pass = std::accumulate(point.cycles.begin(), point.cycles.end() - 1, 0.0);
            if (spec_.mode != Mode::functional) point.pass_cycles = pass / count;
            for (double& cycles : point.cycles) cycles /= count;
            point.accuracy /= count;
            point.steps = steps += point.steps;
        }
    }

    void take_answer(std::uint32_t address) {
        Tensor& logits = outcome_.logits.emplace_back();
        for (const std::uint8_t score : soc_.memory(address, task_.header.classes)) {
            logits.values.push_back(static_cast<std::int8_t>(score) * std::numbers::ln2_v<float> /
                                    DLAVP_SCORE_PER_DOUBLING);
        }
        WorkloadMeasurements& tests = outcome_.measured.workloads.front();
        test_cycles_ += pass_.cycles();
        tests.mean_latency_cycles = tests.cycles_per_inference = share_of(test_cycles_, outcome_.logits.size());
        tests.worst_latency_cycles = std::max(tests.worst_latency_cycles, pass_.cycles());
        const auto distance = [&](const Inference& pass) {
            return std::abs(static_cast<double>(pass.cycles()) - tests.mean_latency_cycles);
        };
        if (distance(pass_) <= distance(tests.first)) tests.first = pass_;
        count_sample();
    }

    const SocSpec& spec_;
    const LearningTask& task_;
    Channel& channel_;
    Soc soc_;
    std::optional<Recorder> recorder_;
    Inference pass_;
    std::uint64_t pass_start_ = 0;
    std::uint64_t test_cycles_ = 0;
    LearningOutcome outcome_;
};

}  // namespace

void simulate_learning(Channel& channel) {
    SocSpec spec;
    LearningTask task;
    channel.receive(spec, task);
    const LearningOutcome outcome = LearningSession(spec, task, channel).run();
    channel.send(false);
    channel.send(outcome);
}

}  // namespace dlavp::platform
