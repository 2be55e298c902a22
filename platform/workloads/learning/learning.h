#pragma once

#include "dlavp/firmware/abi/learning.h"
#include "dlavp/platform/workloads/workload.h"
#include "dlavp/support/files.h"

namespace dlavp::platform {

/// The growing network learns from this and is tested on it. Each sample is `header.inputs` bytes from 0 to 127.
struct LearningTask {
    dlavp_learning_task header{};
    Bytes training_samples{};
    std::vector<std::int64_t> training_labels{};
    Bytes test_samples{};
};

struct LearningData {
    LearningTask task{};
    std::vector<std::int64_t> test_labels{};  ///< There may be none.
    Hashes hashes{};
};

/// Throws InputError.
LearningData open_learning_data(const Scenario& scenario, FileCache& files);

struct LearningOutcome {
    /// The one workload's samples are the tests. Its `first` is a typical pass, because each pass that is nearer to the
    /// mean so far replaces it.
    Measurements measured{};
    Learning learning{};
    std::vector<Tensor> logits{};  ///< Each test has an entry.
};

/// Receives a chip and a task. Sends `true` after each sample, then `false`, and then the outcome.
void simulate_learning(Channel& channel);

}  // namespace dlavp::platform
