#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/compiler/match/terms/terms.h"

// What it takes to select some of a cube's channels.
namespace dlavp::compiler::matching {

using Channels = std::vector<std::int64_t>;

/// These are the whole atoms that hold some channels.
struct Band {
    std::int64_t first = 0;
    std::int64_t count = 1;
};

Band band_of(const Terms& terms, Channels channels);
bool is_view(const Terms& terms, const Channels& channels);

/// Many channels are copied in pieces, each of which may read only a few.
struct CopyPlan {
    std::vector<Channels> pieces{};
    std::int64_t weights = 0;  ///< The convolutions need at least so many, and at most twice as many.
};

CopyPlan plan_copies(const Terms& terms, const Channels& channels);

}  // namespace dlavp::compiler::matching
