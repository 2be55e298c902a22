#pragma once

#include <vector>

#include "dlavp/compiler/schedule/step.h"

namespace dlavp::compiler::schedule {

/// This is a model input that is stored as pixels.
struct ImageInput {
    Cube cube{};
    Pixels pixels{};
};

/// Steps, in the order in which they run, and the buffers between them. Neither is tiled or placed yet.
struct Plan {
    std::vector<Buffer> buffers{};
    std::vector<Step> steps{};
    std::vector<ImageInput> images{};
    /// This is what the steps that have no layer of the program point to.
    std::vector<std::shared_ptr<const program::SdpLayer>> helpers{};

    BufferId add(Buffer buffer) {
        buffers.push_back(std::move(buffer));
        return static_cast<BufferId>(buffers.size() - 1);
    }
};

/// Gives a step for each layer, and those that bring run-time weights into the weight layout. Throws InputError for a
/// tensor that is too large.
Plan lower(const Target& target, const program::Program& program);

}  // namespace dlavp::compiler::schedule
