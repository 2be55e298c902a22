#include "dlavp/models/bus/range.h"

#include <algorithm>

namespace dlavp::bus {
namespace {

/// Joins lines that touch, and then surfaces, so that a packed cube is a single run.
Range with_longest_runs(Range range) {
    for (int level = 0; level < 2 && (range.lines == 1 || range.line_stride <= range.line_bytes); ++level) {
        const std::uint64_t run = (range.lines - 1) * range.line_stride + range.line_bytes;
        range = {range.space, range.address, run, range.surfaces, range.surface_stride};
    }
    return range;
}

/// The first of blocks of `bytes`, `stride` apart from `start`, that ends beyond `address`.
std::uint64_t first_block_beyond(std::uint64_t address, std::uint64_t start, std::uint64_t bytes,
                                 std::uint64_t stride) {
    if (start + bytes > address) return 0;
    return stride == 0 ? UINT64_MAX : (address - start - bytes) / stride + 1;
}

std::optional<std::uint64_t> shared_with_run(const Range& range, std::uint64_t begin, std::uint64_t end) {
    const std::uint64_t surface_bytes = (range.lines - 1) * range.line_stride + range.line_bytes;
    std::uint64_t surface = first_block_beyond(begin, range.address, surface_bytes, range.surface_stride);
    for (; surface < range.surfaces; ++surface) {
        const std::uint64_t start = range.address + surface * range.surface_stride;
        if (start >= end) break;
        const std::uint64_t line = first_block_beyond(begin, start, range.line_bytes, range.line_stride);
        const std::uint64_t line_start = start + line * range.line_stride;
        if (line_start < end) return std::max(line_start, begin);
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::uint64_t> shared_address(const Range& one, const Range& other) {
    if (one.space != other.space || one.bytes() == 0 || other.bytes() == 0) return std::nullopt;
    if (one.end() <= other.address || other.end() <= one.address) return std::nullopt;
    Range few = with_longest_runs(one);
    Range many = with_longest_runs(other);
    if (std::uint64_t{few.lines} * few.surfaces > std::uint64_t{many.lines} * many.surfaces) std::swap(few, many);
    for (std::uint32_t surface = 0; surface < few.surfaces; ++surface) {
        for (std::uint32_t line = 0; line < few.lines; ++line) {
            const std::uint64_t begin = few.address + surface * few.surface_stride + line * few.line_stride;
            if (const auto shared = shared_with_run(many, begin, begin + few.line_bytes)) return shared;
        }
    }
    return std::nullopt;
}

}  // namespace dlavp::bus
