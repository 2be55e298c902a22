#include "dlavp/platform/lifelong/teach.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <numbers>

#include "dlavp/firmware/abi/learning.h"
#include "dlavp/firmware/images/images.h"
#include "dlavp/platform/soc/boot_block.h"
#include "dlavp/platform/workloads/network/recorder.h"
#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

constexpr std::uint64_t most_windows = 40;

class Teacher final : cpu_host::ControlListener {
public:
    Teacher(const SocSpec& spec, const Course& course, const ScoreSink& scores, const std::function<void()>& done)
        : spec_(spec),
          course_(course),
          scores_(scores),
          sample_done_(done),
          lessons_(course.lessons.count * course.epochs),
          system_(spec, *this) {
        outcome_.windows.resize(std::min(lessons_, most_windows));
        outcome_.measured.workloads.push_back({.samples = course.tests.count});
        layer_.name = "concept nodes";
    }

    LearningOutcome run() {
        const auto firmware = cpu_host::ElfImage::parse(learning_firmware(), "the learning firmware");
        system_.observe([this](const arch::Job&, const core::LayerRecord& event) {
            add_layer_span(pass_, layer_, event, pass_start_);
        });
        if (system_.run(firmware, write_boot_block(system_, spec_, firmware)) != 0 || tested_ != course_.tests.count) {
            throw SimulationFault("the learning firmware ended before its last test");
        }
        Measurements& measured = outcome_.measured;
        measured.cycles = system_.cycle();
        measured.instructions = system_.instructions();
        measured.dram = system_.dram_statistics();
        measured.sram = system_.sram_statistics();
        measured.traffic_bytes = system_.traffic_bytes();
        measured.warnings = system_.events().warnings();
        return std::move(outcome_);
    }

private:
    void inference_started(std::uint32_t /*which*/) override {
        pass_ = {};
        pass_start_ = system_.cycle();
    }

    void inference_ended(std::uint32_t /*which*/) override { close_inference(pass_, system_.cycle() - pass_start_); }

    std::uint32_t call(std::uint32_t service, const Arguments& arguments) override {
        const std::size_t lesson = learnt_ % course_.lessons.count;
        switch (service) {
            case DLAVP_SERVICE_COURSE:
                describe_course(arguments[0]);
                break;
            case DLAVP_SERVICE_TEST:
                store(course_.tests.samples.at(tested_), arguments[0]);
                break;
            case DLAVP_SERVICE_ANSWER:
                take_answer(arguments[0]);
                break;
            case DLAVP_SERVICE_LEARNT:
                end_lesson(arguments[0] == course_.lessons.labels[lesson], arguments[1], arguments[2]);
                break;
            case DLAVP_SERVICE_LESSON:
                store(course_.lessons.samples.at(lesson), arguments[0]);
                return static_cast<std::uint32_t>(course_.lessons.labels[lesson]);
            default:
                throw SimulationFault(fmt::format("the learning firmware asks for the unknown service {}", service));
        }
        return 0;
    }

    void describe_course(std::uint32_t address) {
        const dlavp_course course{course_.inputs(),
                                  course_.width(),
                                  course_.classes,
                                  static_cast<std::uint32_t>(lessons_),
                                  static_cast<std::uint32_t>(course_.tests.count),
                                  course_.on_host};
        std::memcpy(system_.memory(address, sizeof course).data(), &course, sizeof course);
    }

    void store(const Tensor& sample, std::uint32_t address) {
        course_.quantise(sample, system_.memory(address, course_.inputs()));
    }

    void end_lesson(bool right, std::uint32_t nodes, std::uint32_t change) {
        LessonWindow& window = outcome_.windows[learnt_++ * outcome_.windows.size() / lessons_];
        ++window.lessons;
        window.right += right;
        window.nodes = nodes;
        outcome_.expanded += change == DLAVP_EXPANDED;
        outcome_.generalised += change == DLAVP_GENERALISED;

        const auto add = [&](Bottleneck cause, std::uint64_t cycles) {
            window.cycles[static_cast<std::size_t>(cause)] += cycles;
        };
        for (const LayerSpan& layer : pass_.layers) {
            const std::uint64_t weights = layer.stalls[static_cast<std::size_t>(timing::Stall::weight_fetch)] +
                                          layer.stalls[static_cast<std::size_t>(timing::Stall::weight_load)];
            add(Bottleneck::mac_array, layer.work);
            add(Bottleneck::weight_supply, weights);
            add(Bottleneck::other_stalls, layer.end - layer.start - layer.work - weights);
        }
        add(Bottleneck::host_in_pass, pass_.host_cycles);
        add(Bottleneck::learning, system_.cycle() - pass_start_ - pass_.total_cycles);
        sample_done_();
    }

    void take_answer(std::uint32_t address) {
        std::vector<float> logits;
        for (const std::uint8_t score : system_.memory(address, course_.classes)) {
            logits.push_back(static_cast<std::int8_t>(score) * std::numbers::ln2_v<float> / DLAVP_SCORE_PER_DOUBLING);
        }
        const std::vector<std::int64_t>& labels = course_.tests.labels;
        if (!labels.empty() && std::ranges::max_element(logits) - logits.begin() == labels[tested_]) {
            ++outcome_.tests_right;
        }
        scores_(tested_++, std::move(logits));

        WorkloadMeasurements& tests = outcome_.measured.workloads.front();
        test_cycles_ += pass_.total_cycles;
        tests.mean_latency_cycles = tests.cycles_per_inference = static_cast<double>(test_cycles_) / tested_;
        tests.worst_latency_cycles = std::max(tests.worst_latency_cycles, pass_.total_cycles);
        const auto distance = [&](const Inference& pass) {
            return std::abs(static_cast<double>(pass.total_cycles) - tests.mean_latency_cycles);
        };
        if (distance(pass_) <= distance(tests.first)) tests.first = pass_;
        sample_done_();
    }

    const SocSpec& spec_;
    const Course& course_;
    const ScoreSink& scores_;
    const std::function<void()>& sample_done_;
    std::uint64_t lessons_;
    Soc system_;

    loadable::HardwareLayer layer_;
    Inference pass_;
    std::uint64_t pass_start_ = 0;
    std::uint64_t learnt_ = 0;
    std::size_t tested_ = 0;
    std::uint64_t test_cycles_ = 0;
    LearningOutcome outcome_;
};

}  // namespace

LearningOutcome teach(const SocSpec& spec, const Course& course, const ScoreSink& scores,
                      const std::function<void()>& sample_done) {
    return Teacher(spec, course, scores, sample_done).run();
}

std::span<const std::uint8_t> learning_firmware() { return firmware::lifelong_image(); }

}  // namespace dlavp::platform
