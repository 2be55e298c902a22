#pragma once

#include <span>

#include "dlavp/platform/workloads/run_options.h"
#include "dlavp/support/files.h"

namespace dlavp::platform {

/// These are a workload's output_K files. Any thread may write a sample's rows, so memory does not grow with the data.
class Outputs {
public:
    struct Contents {
        std::vector<Shape> shapes{};
        std::size_t samples = 1;
        bool raw = false;        ///< This adds the .bin files.
        bool one_batch = false;  ///< The inputs came without an axis for the samples, so the outputs get none.
    };

    /// The files' names begin with `prefix`. Without a folder they are temporary.
    Outputs(const RunOptions& options, const std::string& prefix, Contents contents);

    void write(std::size_t sample, std::span<const Tensor> tensors, std::span<const Bytes> raw = {}) const;
    std::vector<float> read(std::size_t output, std::size_t sample) const;

    /// Gives the result their digest and, if the options ask for them, their values.
    void collect(WorkloadResult& result) const;

private:
    struct File {
        const DraftFile* draft = nullptr;
        std::size_t header_bytes = 0;
    };

    File open(const std::string& name, const std::string& header);
    Shape stacked(Shape shape) const;

    const RunOptions& options_;
    Contents contents_;
    std::vector<File> arrays_;
    std::vector<File> raw_;
    std::vector<std::unique_ptr<DraftFile>> temporary_;
};

}  // namespace dlavp::platform
