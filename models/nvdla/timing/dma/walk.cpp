#include "dlavp/models/nvdla/timing/dma/walk.h"

#include <numeric>
#include <utility>

namespace dlavp::timing {
namespace {

/// Joins lines, and then surfaces, that follow each other without a gap.
arch::Region joined(arch::Region region) {
    for (int level = 0; level < 2 && (region.lines == 1 || region.line_stride == region.line_bytes); ++level) {
        region = {region.at, region.line_bytes * region.lines, region.surfaces, region.surface_stride};
    }
    return region;
}

}  // namespace

Walk::Walk(Regions regions, std::uint32_t beat_bytes, const Options& options)
    : regions_(std::move(regions)), beat_bytes_(beat_bytes) {
    std::erase_if(regions_, [](const arch::Region& region) { return region.bytes() == 0; });
    for (arch::Region& region : regions_) {
        // CDMA and CDP take turns among the surfaces, but go through each in order. Long chunks follow the surfaces.
        if (region.surface_stride == region.line_bytes && options.chunk_bytes > region.line_bytes &&
            region.line_bytes % beat_bytes == 0) {
            region = {region.at, region.line_bytes * region.surfaces, region.lines, region.line_stride};
        }
        region = joined(region);
        region.line_bytes = arch::align_up(region.line_bytes, beat_bytes);
        if (!options.exact_addresses) region = {region.at, region.bytes()};
        beats_ += static_cast<Count>(region.bytes() / beat_bytes);
    }
}

arch::Location Walk::at() const {
    const arch::Region& region = regions_[region_];
    return region.at + (surface_ * region.surface_stride + line_ * region.line_stride + beat_ * beat_bytes_);
}

void Walk::advance(Count beats) {
    const arch::Region& region = regions_[region_];
    beat_ += beats;
    if (beat_ < line_beats(region)) return;
    beat_ = 0;
    if (++line_ < region.lines) return;
    line_ = 0;
    if (++surface_ < region.surfaces) return;
    surface_ = 0;
    ++region_;
}

Count beats_in(const Regions& regions, std::uint32_t beat_bytes) { return Walk(regions, beat_bytes, {}).beats(); }

Count requests_in(const Regions& regions, std::uint32_t beat_bytes, Count longest) {
    Count requests = 0;
    for (const arch::Region& region : regions) {
        const auto line_beats = static_cast<Count>(arch::divide_up(region.line_bytes, beat_bytes));
        if (line_beats > 0)
            requests += divide_up(line_beats, std::max<Count>(1, longest)) * region.lines * region.surfaces;
    }
    return requests;
}

double mean_burst_beats(const Regions& regions, std::uint32_t beat_bytes, Count longest) {
    if (longest == 1 || regions.empty()) return static_cast<double>(longest);
    const arch::Region& region = *std::ranges::max_element(regions, {}, &arch::Region::bytes);
    if (region.bytes() == 0) return static_cast<double>(longest);
    const auto beats = static_cast<Count>(arch::divide_up(region.line_bytes, beat_bytes));
    // Lines start at any multiple of `step` beats.
    Count step = longest;
    for (const std::uint64_t bytes : {region.at.address, region.line_stride, region.surface_stride}) {
        step = std::gcd(step, static_cast<Count>(bytes / beat_bytes));
    }
    return static_cast<double>(beats * longest) / static_cast<double>(divide_up(beats, step) * step + longest - step);
}

Bursts::Bursts(Regions regions, std::uint32_t beat_bytes, Count longest)
    : regions_(std::move(regions)), beat_bytes_(beat_bytes), longest_(longest) {}

Count Bursts::end_of(Count beat) const {
    const auto line_beats_of = [&](const arch::Region& region) {
        return static_cast<Count>(arch::divide_up(region.line_bytes, beat_bytes_));
    };
    while (beat < region_begin_) {
        const arch::Region& region = regions_[--region_];
        region_begin_ -= line_beats_of(region) * region.lines * region.surfaces;
    }
    for (; region_ < regions_.size(); ++region_) {
        const arch::Region& region = regions_[region_];
        const Count line_beats = line_beats_of(region);
        const Count offset = beat - region_begin_;
        if (const Count beats = line_beats * region.lines * region.surfaces; offset >= beats) {
            region_begin_ += beats;
            continue;
        }
        const auto line = static_cast<std::uint64_t>(offset / line_beats);
        const std::uint64_t address =
            region.at.address + line / region.lines * region.surface_stride + line % region.lines * region.line_stride;
        const Count in_line = offset % line_beats;
        const Count aligned = longest_ - (static_cast<Count>(address / beat_bytes_) + in_line) % longest_;
        return beat + std::min(line_beats - in_line, aligned);
    }
    return beat + 1;
}

}  // namespace dlavp::timing
