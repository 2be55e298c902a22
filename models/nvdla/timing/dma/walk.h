#pragma once

#include <cstddef>
#include <vector>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/timing/accelerator.h"
#include "dlavp/models/nvdla/timing/timeline.h"

namespace dlavp::timing {

/// What a client reads or writes, in the order in which it does so.
using Regions = std::vector<arch::Region>;

/// A client's place in its regions, counted in beats.
class Walk {
public:
    Walk(Regions regions, std::uint32_t beat_bytes, const Options& options);

    Count beats() const { return beats_; }
    /// Beats from here to the next gap in the addresses.
    Count contiguous() const { return line_beats(regions_[region_]) - beat_; }
    arch::Location at() const;
    /// Moves on by no more than `contiguous`.
    void advance(Count beats);

private:
    Count line_beats(const arch::Region& region) const { return static_cast<Count>(region.line_bytes / beat_bytes_); }

    Regions regions_;
    std::uint32_t beat_bytes_;
    Count beats_ = 0;
    std::size_t region_ = 0;
    std::uint32_t surface_ = 0;
    std::uint32_t line_ = 0;
    Count beat_ = 0;
};

Count beats_in(const Regions& regions, std::uint32_t beat_bytes);

/// The requests of a client that asks for a line at a time, or for at most `longest` beats of it.
Count requests_in(const Regions& regions, std::uint32_t beat_bytes, Count longest);

/// The mean length of the bursts that the lines of the largest region are cut into. None crosses a multiple of
/// `longest`.
double mean_burst_beats(const Regions& regions, std::uint32_t beat_bytes, Count longest);

/// Finds the bursts that a client's lines are cut into. None crosses a multiple of `longest` beats.
class Bursts {
public:
    Bursts(Regions regions, std::uint32_t beat_bytes, Count longest);

    /// The end of the burst that holds `beat`. It is quick for a beat near the last one asked about.
    Count end_of(Count beat) const;

private:
    Regions regions_;
    std::uint32_t beat_bytes_;
    Count longest_;
    mutable std::size_t region_ = 0;
    mutable Count region_begin_ = 0;
};

}  // namespace dlavp::timing
