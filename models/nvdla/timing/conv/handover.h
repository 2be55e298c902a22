#pragma once

#include "dlavp/models/nvdla/arch/operation/convolution.h"
#include "dlavp/models/nvdla/timing/timeline.h"

namespace dlavp::timing {

/// CACC's delivery buffer, counted in positions of one kernel group.
struct Delivery {
    Count positions = 0;
    Time cycles_per_position = 1;
    Timeline ready{};  ///< CSC appends: when each position could go to SDP
    Timeline left{};   ///< SDP appends: when it had gone
};

/// What a convolution leaves in the pipeline, and when. The next one starts from it. The defaults are the state after
/// reset.
struct ConvHandover {
    arch::BufferUse buffer{.data_banks = 0, .weight_banks = 0};
    Time cdma_free = 0;
    Time csc_free = 0;
    Count data_entries = 0;
    Time data_released = 0;
    Count weight_beats = 0;
    Timeline weights_released{};  ///< CDMA may overwrite each beat from then on.
    Delivery delivery{};
};

}  // namespace dlavp::timing
