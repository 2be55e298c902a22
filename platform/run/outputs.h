#pragma once

#include <cstddef>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "dlavp/platform/workloads/network/runner.h"

namespace dlavp::platform {

/// A workload's output_K files. Forked children write their samples' rows, so memory does not grow with the data.
/// The files take their names only in `publish`.
class Outputs {
public:
    /// With an empty `folder` nothing is kept. `raw` adds the .bin files.
    Outputs(const std::string& folder, const loadable::Program& program, std::size_t samples, bool raw);
    ~Outputs();
    Outputs(const Outputs&) = delete;
    Outputs& operator=(const Outputs&) = delete;

    void write(std::size_t sample, const SampleData& data) const;
    std::vector<float> read(std::size_t output, std::size_t sample) const;
    std::string digest() const;
    /// Adds the paths to `published`.
    void publish(std::set<std::string>& published) const;

private:
    class File;
    std::vector<std::unique_ptr<File>> arrays_;
    std::vector<std::unique_ptr<File>> raw_;
    std::vector<std::size_t> row_elements_;
};

}  // namespace dlavp::platform
