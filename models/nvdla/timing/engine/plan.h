#pragma once

#include <vector>

#include "dlavp/models/nvdla/timing/dma/walk.h"
#include "dlavp/models/nvdla/timing/report.h"

namespace dlavp::timing {

/// A stretch of an engine's input, taken at an even rate, after which the engine may stop taking any for a while.
struct Phase {
    Count atoms = 1;
    Time cycles_per_atom = 1;
    Time pause = 0;
    Count repeats = 1;
    /// The beats that it writes. If that is 0, the rest are spread evenly over this phase and all that follow.
    Count results = 0;
};

/// CDP takes a block of positions one channel after another, so it can do little until the whole block is there.
struct Blocks {
    Count line_atoms = 0;  ///< It is 0 for the other engines.
    Count wide_atoms = 0;  ///< So many of a line's are in blocks of the full width.
    Count last_width = 1;

    Count place_of(Count atom) const;
};

struct StreamPlan {
    Client client = Client::sdp;
    Regions regions{};
    Count fifo_beats = 1;
    Count buffer_beats = 0;  ///< These wait between the FIFO and the engine.
    bool per_channel = false;
    bool operand = false;
};

/// What SDP, PDP, CDP, BDMA or RUBIK, or SDP and PDP together, do for one job.
struct EnginePlan {
    std::vector<Phase> phases{};
    std::vector<StreamPlan> reads{};
    Blocks blocks{};
    Client writer = Client::sdp;
    Regions writes{};
    Time depth = 0;       ///< The last write request comes so long after the end of the input.
    Time sdp_depth = 0;   ///< So does SDP's last result, if PDP follows.
    Time slack = 0;       ///< The pipeline takes in so many cycles of input before it holds CACC up.
    Time start = 0;       ///< Its readers ask so long after their enable.
    Time completion = 0;  ///< The done bit follows the last acknowledgement so much later.
    Stall back_pressure = Stall::sdp_back_pressure;

    Count atoms() const;
    Time cycles() const;
};

EnginePlan plan_engine(const arch::Config& config, const arch::Job& job);

}  // namespace dlavp::timing
