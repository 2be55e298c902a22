#pragma once

#include "dlavp/models/nvdla/arch/operation/pdp.h"
#include "dlavp/models/nvdla/timing/timeline.h"

namespace dlavp::timing {

/// Results whose windows end in the right or bottom padding come out only after their line or surface has ended. The
/// next line or surface gives no results at first, so PDP flushes some of them while it takes that input.
struct PdpFlush {
    Count results = 0;
    Count exposed = 0;      ///< The input waits for these.
    Count quiet_input = 0;  ///< So many positions or lines then come in while nothing goes out.

    Count hidden() const { return results - exposed; }
};

/// Counts positions at the end of each line of a strip.
PdpFlush right_flush(const arch::Pdp& op, std::uint32_t strip);

/// Counts lines between two surfaces.
PdpFlush bottom_flush(const arch::Pdp& op);

}  // namespace dlavp::timing
