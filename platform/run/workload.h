#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "dlavp/compiler/ir/graph/graph.h"
#include "dlavp/firmware/loadable/host/read.h"
#include "dlavp/platform/data/samples.h"
#include "dlavp/platform/scenario/scenario.h"

namespace dlavp::compiler {
class OnnxModel;
}

namespace dlavp::platform {

/// What several runs in one process need to read only once.
struct FileCache {
    std::map<std::string, std::shared_ptr<const compiler::OnnxModel>> models{};
    std::map<std::string, std::shared_ptr<const compiler::Graph>> graphs{};
    std::map<std::string, std::string> digests{};

    const std::string& digest(const std::string& path);
    /// Of the files' contents one after the other, and then of `more`.
    const std::string& digest(const std::vector<std::string>& paths, const std::string& more);
};

/// A workload whose files have been opened and found to fit each other.
struct OpenWorkload {
    WorkloadSpec spec{};
    std::shared_ptr<const compiler::Graph> graph{};          ///< null for a loadable alone
    std::shared_ptr<const loadable::Loadable> loadable{};    ///< null until the graph is compiled
    std::shared_ptr<const compiler::Quantised> quantised{};  ///< only if it was compiled in this process
    std::vector<Samples> inputs{};                           ///< for each input, unless there are none or they are raw
    std::vector<Bytes> raw_inputs{};
    std::vector<Samples> calibration{};
    std::vector<std::int64_t> labels{};
    std::size_t samples = 1;
    std::map<std::string, std::string> hashes{};  ///< of model or loadable, inputs, calibration and labels
    std::vector<std::string> warnings{};
};

/// Throws InputError. Calibration data alone is enough for compiling, but not for a run that computes values.
OpenWorkload open_workload(const Scenario& scenario, const WorkloadSpec& spec, FileCache& cache);

/// A tensor from each of `data`.
std::vector<Tensor> sample_at(const std::vector<Samples>& data, std::size_t index);

}  // namespace dlavp::platform
