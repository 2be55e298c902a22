#include "dlavp/platform/data/data_source.h"

#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

Tensor stacked(const std::string& name, const std::vector<Tensor>& samples) {
    if (samples.empty()) refuse(name, "there are no samples; give at least one");
    const Shape& shape = samples.front().shape;
    Tensor array{.shape = shape};
    array.shape.insert(array.shape.begin(), std::ssize(samples));
    for (const Tensor& sample : samples) {
        if (sample.shape != shape || sample.values.size() != samples.front().values.size()) {
            refuse(name, "sample {} has {} values in the shape {}, unlike the first; give all the shape {}",
                   &sample - samples.data(), sample.values.size(), to_string(sample.shape), to_string(shape));
        }
        array.values.insert(array.values.end(), sample.values.begin(), sample.values.end());
    }
    return array;
}

}  // namespace

DataSource::DataSource(std::string array_name, Tensor values)
    : name(std::move(array_name)), array(std::make_shared<Tensor>(std::move(values))) {}

DataSource::DataSource(std::string array_name, const std::vector<Tensor>& samples)
    : name(std::move(array_name)), array(std::make_shared<Tensor>(stacked(name, samples))) {}

}  // namespace dlavp::platform
