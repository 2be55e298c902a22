#pragma once

#include <array>
#include <memory>
#include <optional>

#include "dlavp/compiler/schedule/plan.h"

namespace dlavp::compiler::schedule {

/// A strided convolution of few channels leaves most of the MAC array idle. It can run as two: one gathers each
/// stride's positions into channels, and the other has a smaller window over those. Integer sums do not depend on
/// their order, so the bytes stay the same.
struct SpaceToDepth {
    std::shared_ptr<const program::SdpLayer> gather{};
    std::shared_ptr<const program::SdpLayer> deep{};
    arch::Size gathered{};
};

/// Gives nothing unless the step is such a convolution, in int8.
std::optional<SpaceToDepth> space_to_depth(const Target& target, const Step& step);

/// Gives the two steps, with the gathered tensor in `between`.
std::array<Step, 2> steps_of(const Target& target, const SpaceToDepth& rewrite, const Step& step, BufferId between);

}  // namespace dlavp::compiler::schedule
