#pragma once

#include <deque>
#include <memory>
#include <span>
#include <vector>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/datapath/datapath.h"

namespace dlavp::datapath {

struct CoreJob {
    std::uint32_t core = 0;
    arch::Job job{};
};

/// Runs the same jobs, in the same order, again and again. Weights and operands that nothing writes to are rearranged
/// only once.
class Repetition {
public:
    /// Between two runs, others may write to `changing`, and nowhere else.
    Repetition(const arch::Config& config, Memory& memory, std::vector<CoreJob> jobs,
               std::span<const arch::Region> changing);

    void run();

private:
    using KeptWeights = std::shared_ptr<const BufferedWeights>;

    std::vector<CoreJob> jobs_;
    std::deque<KeptWeights> weights_;
    std::vector<std::shared_ptr<const SdpProgram>> programs_;  ///< This and `kept_` have an entry for each job.
    std::vector<Kept> kept_;
    std::deque<Datapath> cores_;
};

}  // namespace dlavp::datapath
