#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "dlavp/support/tensor.h"

namespace dlavp::platform {

/// Samples or labels come from a file or folder, or from an array in memory, which is read as an .npy file would be.
struct DataSource {
    std::string name{};  ///< This is the path, or what messages call the array.
    std::shared_ptr<const Tensor> array{};

    // NOLINTBEGIN(google-explicit-constructor): a path is the usual source.
    DataSource(std::string path = {}) : name(std::move(path)) {}
    DataSource(const char* path) : name(path) {}
    // NOLINTEND(google-explicit-constructor)

    /// The array's first axis is the samples.
    DataSource(std::string array_name, Tensor values);
    /// Stacks the samples. Throws InputError if their shapes differ.
    DataSource(std::string array_name, const std::vector<Tensor>& samples);

    bool empty() const { return name.empty() && !array; }
};

}  // namespace dlavp::platform
