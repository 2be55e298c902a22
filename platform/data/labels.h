#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "dlavp/platform/data/samples.h"

namespace dlavp::platform {

/// Returns the class of each of `samples`. The source is an array of classes or of one-hot rows; a table of classes, or
/// of file names and classes; or the images' own folder, if it has a subfolder for each class. Throws InputError where
/// labels and samples could be paired in more than one way.
std::vector<std::int64_t> read_labels(const DataSource& source, const Samples& samples);

}  // namespace dlavp::platform
