#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/models/nvdla/datapath/context.h"
#include "dlavp/models/nvdla/datapath/convolution/kernel_blocks.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::datapath {

struct BufferedWeights {
    arch::WeightLayout layout{};
    arch::Precision precision = arch::Precision::int8;
    SpecialCounts specials{};
    // Only one of three forms is filled: for the plain kernels, packed for the vector kernel, or yet to be packed.
    std::vector<std::int16_t> values{};  ///< They go by kernel, y, x and channel.
    std::vector<KernelBlock> blocks{};
    const std::uint8_t* in_memory = nullptr;
    AlignedBytes block_bytes{};

    bool suits(const arch::Config& config, const arch::Convolution& conv) const {
        return layout == weight_layout(config, conv) && precision == conv.precision;
    }
};

/// Weights may stay in memory if they are used once, before anything is written. Reading them then overlaps with the
/// arithmetic.
BufferedWeights fetch_weights(Context& context, const arch::Convolution& conv, bool may_stay_in_memory);

}  // namespace dlavp::datapath
