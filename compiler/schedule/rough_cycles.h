#pragma once

#include "dlavp/compiler/schedule/tiling.h"

namespace dlavp::compiler::schedule {

/// Which fetches have room in CBUF while the MAC array works.
struct Prefetch {
    bool input = false;
    bool weights = false;
};

/// Counts the work of the MAC array, the engines, the port and the host, and what of it cannot overlap. This only
/// orders the candidates, of which there are thousands; the search prices them with the timing model.
/// `band` is the most input channels of a block of kernels.
double rough_cycles(const Target& target, const Step& step, const Tiling& tiling, std::uint32_t band = 0,
                    Prefetch prefetch = {});

}  // namespace dlavp::compiler::schedule
