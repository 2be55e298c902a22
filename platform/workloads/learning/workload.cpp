#include <algorithm>

#include "dlavp/platform/workloads/learning/learning.h"
#include "dlavp/platform/workloads/messages.h"
#include "dlavp/platform/workloads/outputs.h"
#include "dlavp/platform/workloads/own_firmware.h"
#include "dlavp/support/digest.h"

namespace dlavp::platform {
namespace {

class LearningWorkload final : public Workload {
public:
    LearningWorkload(const Scenario& scenario, const RunOptions& options)
        : scenario_(scenario), options_(options), data_(open_learning_data(scenario, *options.files)) {}

    void outline(Result& result) const override {
        WorkloadResult& own = result.workloads[0];
        own.samples = data_.task.header.tests;
        own.hashes = data_.hashes;
        own.hashes.firmware = Digest().add(own_firmware(OwnProgram::lifelong, scenario_.soc.host.isa)).finish();
        own.learning.emplace();
        if (!data_.test_labels.empty()) own.accuracy = Accuracy{.top1 = 0};
    }

    void prepare(Workers& /*workers*/) override {
        const dlavp_learning_task& header = data_.task.header;
        outputs_ = std::make_unique<Outputs>(options_, "", Outputs::Contents{{Shape{1, header.classes}}, header.tests});
    }

    Measurements load(Workers& workers) override {
        const ProgressCounter counter(options_.progress, "learning", data_.task.header.steps + data_.task.header.tests);
        workers.simulate([&](Channel& channel) {
            channel.send(scenario_.soc, data_.task);
            while (channel.receive<bool>()) counter.advance();
            channel.receive(outcome_);
        });
        return outcome_.measured;
    }

    void collect(Workers& /*workers*/, Result& result) override {
        WorkloadResult& own = result.workloads[0];
        double right = 0;
        for (std::size_t test = 0; test < outcome_.logits.size(); ++test) {
            const std::vector<float>& scores = outcome_.logits[test].values;
            outputs_->write(test, {&outcome_.logits[test], 1});
            if (own.accuracy && std::ranges::max_element(scores) - scores.begin() == data_.test_labels[test]) ++right;
        }
        if (own.accuracy) own.accuracy->top1 = right / data_.task.header.tests;
        own.learning = outcome_.learning;
        outputs_->collect(own);
    }

private:
    const Scenario& scenario_;
    const RunOptions& options_;
    LearningData data_;
    std::unique_ptr<Outputs> outputs_;
    LearningOutcome outcome_;
};

}  // namespace

const WorkloadKind learning_kind{"learning",
                                 [](const Scenario& scenario) { return scenario.workloads[0].learner.has_value(); },
                                 open_as<LearningWorkload>, simulate_learning};

}  // namespace dlavp::platform
