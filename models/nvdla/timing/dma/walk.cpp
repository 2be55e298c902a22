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

double mean_burst_beats(const Regions& regions, std::uint32_t beat_bytes, Count longest) {
    if (longest == 1 || regions.empty() || regions.front().bytes() == 0) return static_cast<double>(longest);
    const arch::Region& region = regions.front();
    const auto beats = static_cast<Count>(arch::divide_up(region.line_bytes, beat_bytes));
    // Lines start at any multiple of `step` beats.
    Count step = longest;
    for (const std::uint64_t bytes : {region.at.address, region.line_stride, region.surface_stride}) {
        step = std::gcd(step, static_cast<Count>(bytes / beat_bytes));
    }
    return static_cast<double>(beats * longest) / static_cast<double>(divide_up(beats, step) * step + longest - step);
}

Count usable_fifo_beats(const Regions& regions, std::uint32_t beat_bytes, Count longest, Count depth) {
    // Bursts soon repeat their pattern, so the start of the stream stands for all of it.
    constexpr Count sampled_beats = 256;
    if (longest == 1 || depth < longest) return depth;
    Count fills = 0;
    Count held = 0;
    Count sampled = 0;
    const auto request_line = [&](Count beat, Count beats) {
        for (const Count end = beat + beats; beat < end && sampled < sampled_beats;) {
            const Count burst = std::min(end - beat, longest - beat % longest);
            if (held + burst > depth) {
                held = 0;
                ++fills;
            }
            held += burst;
            sampled += burst;
            beat += burst;
        }
    };
    for (const arch::Region& region : regions) {
        const std::uint64_t lines = region.line_bytes == 0 ? 0 : std::uint64_t{region.lines} * region.surfaces;
        for (std::uint64_t line = 0; line < lines && sampled < sampled_beats; ++line) {
            const std::uint64_t offset =
                line / region.lines * region.surface_stride + line % region.lines * region.line_stride;
            request_line(static_cast<Count>((region.at.address + offset) / beat_bytes),
                         static_cast<Count>(arch::divide_up(region.line_bytes, beat_bytes)));
        }
    }
    return fills == 0 ? depth : (sampled - held + fills / 2) / fills;
}

}  // namespace dlavp::timing
