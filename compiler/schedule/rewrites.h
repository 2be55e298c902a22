#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dlavp/compiler/schedule/plan.h"

// Changes to a plan that keep every byte of its results.
namespace dlavp::compiler::schedule {

/// For each step, gives the only step that reads its output, if that takes all of it as its input, and nothing else
/// uses the buffer. Both can be cut freely.
std::vector<std::optional<std::size_t>> sole_readers(const Target& target, const Plan& plan);

/// Gives the ways to store a model input as pixels. There are none unless plain convolutions alone read it, and whole.
std::vector<ImageInput> image_forms(const Target& target, const Plan& plan, BufferId input, arch::Size size);
std::uint64_t image_bytes(const ImageInput& input);
Step reading_image(const Target& target, Step step, const ImageInput& input);

bool can_feed_pool(const Target& target, const Step& producer, const Step& pool);
/// Gives one step, in which SDP feeds PDP.
Step fused(Step producer, const Step& pool);

}  // namespace dlavp::compiler::schedule
