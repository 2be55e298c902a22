#pragma once

#include <algorithm>
#include <cstdint>

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/models/nvdla/datapath/simd/kernels.h"

namespace dlavp::datapath {

/// Channels of one kernel position that lie together in memory, in each of a few kernels.
struct WeightRuns {
    std::uint32_t first_kernel = 0;
    std::uint32_t kernels = 0;
    std::uint32_t position = 0;
    std::uint32_t first_channel = 0;
    std::uint32_t channels = 0;
    std::uint64_t offset = 0;
    std::uint64_t kernel_step = 0;
};

/// Visits the piece of kernels that starts at `k`, from a channel that starts a block. No piece straddles kernel
/// groups.
template <typename Visit>
void for_each_weight_run(const arch::WeightLayout& layout, std::uint32_t k, std::uint32_t first_channel, Visit visit) {
    const arch::Size size = layout.kernel;
    const std::uint32_t run = layout.image ? 1 : layout.block_channels;
    const std::uint32_t kernels = std::min(layout.kernels - k, simd::piece_lanes);
    for (std::uint32_t c = first_channel; c < size.channels; c += run) {
        for (std::uint32_t position = 0; position < size.positions(); ++position) {
            const std::uint32_t y = position / size.width;
            const std::uint32_t x = position % size.width;
            const std::uint64_t offset = layout.offset(k, c, y, x);
            const std::uint64_t step = kernels > 1 ? layout.offset(k + 1, c, y, x) - offset : 0;
            visit(WeightRuns{k, kernels, position, c, std::min(run, size.channels - c), offset, step});
        }
    }
}

}  // namespace dlavp::datapath
