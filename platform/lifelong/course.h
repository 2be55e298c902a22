#pragma once

#include <span>

#include "dlavp/platform/data/samples.h"
#include "dlavp/platform/scenario/scenario.h"

namespace dlavp::platform {

struct LabelledSamples {
    Samples samples;
    std::vector<std::int64_t> labels{};  ///< may be empty for the tests
    std::size_t count = 0;
};

/// What the growing network learns from and is tested on.
struct Course {
    LabelledSamples lessons;
    LabelledSamples tests;
    bool on_host = false;
    std::uint32_t epochs = 3;
    std::uint32_t classes = 0;
    /// The lessons' values, and zero, lie between these. They become 0 and 127.
    float lowest = 0;
    float highest = 0;

    std::uint32_t inputs() const { return static_cast<std::uint32_t>(element_count(lessons.samples.shape())); }
    /// Of the lines of a picture, or 0 for other data.
    std::uint32_t width() const;
    void quantise(const Tensor& sample, std::span<std::uint8_t> bytes) const;
};

/// Whether the scenario runs the growing network in place of a compiled one.
bool learns(const Scenario& scenario);

/// Throws InputError.
Course open_course(const Scenario& scenario);

}  // namespace dlavp::platform
