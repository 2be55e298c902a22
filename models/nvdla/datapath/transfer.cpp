#include "dlavp/models/nvdla/datapath/transfer.h"

#include <cstring>

namespace dlavp::datapath {
namespace {

/// The same bytes in as few runs as possible.
arch::Region merge_runs(arch::Region region) {
    if (region.lines > 1 && region.line_stride != region.line_bytes) return region;
    region.line_bytes *= region.lines;
    region.lines = 1;
    if (region.surface_stride != region.line_bytes) return region;
    region.line_bytes *= region.surfaces;
    region.surfaces = 1;
    return region;
}

/// Calls visit(offset in memory, offset in the packed copy, bytes).
template <typename Visit>
void for_each_run(const arch::Region& region, Visit visit) {
    const arch::Region runs = merge_runs(region);
    std::uint64_t done = 0;
    for (std::uint32_t surface = 0; surface < runs.surfaces; ++surface) {
        for (std::uint32_t line = 0; line < runs.lines; ++line, done += runs.line_bytes) {
            visit(surface * runs.surface_stride + line * runs.line_stride, done, runs.line_bytes);
        }
    }
}

}  // namespace

void read_region(Memory& memory, const arch::Region& region, std::uint8_t* packed) {
    if (region.bytes() == 0) return;
    const std::uint8_t* source = memory.direct(region.at, region.extent(), false);
    for_each_run(region, [&](std::uint64_t offset, std::uint64_t done, std::uint64_t bytes) {
        if (source) {
            std::memcpy(packed + done, source + offset, bytes);
        } else {
            memory.read(region.at + offset, {packed + done, bytes});
        }
    });
}

void write_region(Memory& memory, const arch::Region& region, const std::uint8_t* packed) {
    if (region.bytes() == 0) return;
    std::uint8_t* destination = memory.direct(region.at, region.extent(), true);
    for_each_run(region, [&](std::uint64_t offset, std::uint64_t done, std::uint64_t bytes) {
        if (destination) {
            std::memcpy(destination + offset, packed + done, bytes);
        } else {
            memory.write(region.at + offset, {packed + done, bytes});
        }
    });
}

}  // namespace dlavp::datapath
