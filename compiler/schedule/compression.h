#pragma once

#include "dlavp/compiler/schedule/step.h"

// nv_full can store weights without their zeros: those that folding groups adds, and those of a pruned model.
namespace dlavp::compiler::schedule {

/// One buffer holds a block's remaining weights, then its mask, then the size of each kernel group.
struct CompressedLayout {
    std::uint32_t weight_bytes = 0;
    std::uint32_t mask_offset = 0;
    std::uint32_t mask_bytes = 0;
    std::uint32_t sizes_offset = 0;
    std::uint32_t bytes = 0;
};

/// Gives the layout for a block of `kernels` with `all` weights, of which `kept` remain.
CompressedLayout compressed_layout(const Target& target, std::uint32_t kernels, std::uint64_t all, std::uint64_t kept);

/// Says whether the hardware can compress the step's weights, and some of them would go.
bool can_compress(const Target& target, const Step& step);

/// Gives the CBUF banks for data and weights. The mask of compressed weights takes the last.
inline std::uint32_t usable_banks(const Target& target, const Step& step) {
    return target.config.cbuf_banks - (step.conv()->compressed ? 1 : 0);
}

/// Gives the most banks of uncompressed weights whose mask fits its bank.
inline std::uint32_t most_masked_banks(const Target& target) { return 8 * arch::element_bytes(target.precision); }

}  // namespace dlavp::compiler::schedule
