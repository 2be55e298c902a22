#pragma once

#include <cstdint>
#include <vector>

namespace dlavp::compiler::schedule {

/// Most choices are ranks in a list of legal alternatives, which starts with the most promising and wraps around. So
/// any numbers give a legal schedule, and the defaults give the greedy one.
struct StepChoice {
    std::uint8_t tiling = 0;
    std::uint8_t input_form = 0;  ///< of the first step that reads a model input: feature data, or a pixel format
    std::uint8_t fusion = 0;      ///< of a pool: fed by SDP, or from memory
    std::uint8_t sharing = 0;     ///< among cores: by lines, by kernels, or not at all
    /// Above 1, the step and the one that reads its output take turns, in this many strips.
    std::uint8_t strips = 1;
    std::uint8_t turns = 0;    ///< of the first step of such a chain: see Turns
    std::uint8_t variant = 0;  ///< of a convolution: plain, with compressed weights, or after space-to-depth
    std::uint8_t order = 0;    ///< whether an independent step goes first, where this one would wait

    auto operator<=>(const StepChoice&) const = default;
};

/// All that the search varies. No choice changes a byte of the results.
struct Choices {
    std::vector<StepChoice> steps{};  ///< by Step::id
    std::uint64_t sram_bytes = 0;     ///< how much of the SRAM is used
    std::uint32_t cores = 1;          ///< how many of the target's are used

    auto operator<=>(const Choices&) const = default;
};

}  // namespace dlavp::compiler::schedule
