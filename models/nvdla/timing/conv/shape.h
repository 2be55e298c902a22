#pragma once

#include "dlavp/models/nvdla/timing/dma/reader.h"

namespace dlavp::timing {

/// The loops in which CSC works through a convolution, outermost first: kernel groups, lines, stripes, passes.
struct ConvShape {
    ConvShape(const arch::Config& config, const arch::Convolution& conv);

    Count groups = 1;
    Count group_kernels = 1;
    Count kernels = 1;
    Count lines = 1;           ///< Only an image's stripes end with the output line; other outputs count as one line.
    Count line_positions = 1;  ///< A pass over a line has so many atomic operations.
    Count passes = 1;
    Count results = 1;             ///< An atomic operation gives more than one position in Winograd mode.
    Count shortest_pass = 1;       ///< The next weights load meanwhile.
    Count shortest_last_pass = 1;  ///< This holds in the last group.
    Count kernels_per_load = 1;
    Count short_stripe = 1;
    Count long_stripe = 1;
    Count long_stripes_from = 1;  ///< Stripes are long while so many operations remain.
    Count pass_multiple = 1;      ///< A pass is rounded up to this many cycles.

    /// The next stripe of a line that has `left` positions to go.
    Count stripe(Count left) const {
        return left >= long_stripes_from ? long_stripe : left > long_stripe ? short_stripe : left;
    }
    Count pass_cycles(Count stripe, Count shortest) const {
        return std::max(shortest, pass_multiple == 1 ? stripe : divide_up(stripe, pass_multiple) * pass_multiple);
    }
    Count last_kernels() const { return kernels - (groups - 1) * group_kernels; }
    /// Positions of one kernel group that pass through CACC, over the whole layer.
    Count positions() const { return groups * lines * line_positions * results; }
    /// About how long the layer keeps the MAC array busy.
    Count rough_cycles() const { return groups * lines * pass_cycles(line_positions, shortest_pass) * passes; }
};

/// How CDMA reads a layer's input.
struct InputFetch {
    Regions regions{};
    Time pace = 1;  ///< A beat takes so many cycles on average.
    Count window = 1;
    Count grain = 1;  ///< CBUF must have room for so many slices before they are fetched.
    Time path = 0;    ///< A beat takes this long from the port to CBUF.
    Asking asking{};
};

InputFetch input_fetch(const arch::Config& config, const arch::Convolution& conv);
Regions weight_regions(const arch::Config& config, const arch::Convolution& conv);

}  // namespace dlavp::timing
