#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dlavp/platform/data/samples.h"

namespace dlavp::platform {

/// The class of each of `samples`. `path` is an array of classes or of one-hot rows; a CSV file of classes, or of file
/// names and classes; or the images' own folder, if it has a subfolder for each class.
std::vector<std::int64_t> read_labels(const std::string& path, const Samples& samples);

}  // namespace dlavp::platform
