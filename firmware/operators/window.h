#pragma once

#include <stdint.h>

#include "attributes.h"
#include "maths.h"

namespace dlavp::operators {

/// These are the indices from `first` up to, but without, `last`.
struct Interval {
    int32_t first = 0;
    int32_t last = 0;

    constexpr int32_t size() const { return last - first; }
};

/// Gives those `i` below `count` for which origin + i * step lies in [0, extent).
constexpr Interval steps_inside(int32_t origin, int32_t step, int32_t count, int32_t extent) {
    const int32_t first = origin >= 0 ? 0 : maths::min(count, (step - 1 - origin) / step);
    if (origin + int64_t{count - 1} * step < extent) return {first, count};
    return {first, maths::max(first, origin >= extent ? 0 : (extent - origin + step - 1) / step)};
}

/// This is one axis of a sliding window. Window `position` reads the source at origin(position) + tap * dilation.
struct WindowAxis {
    int32_t source = 1;
    int32_t positions = 1;
    int32_t kernel = 1;
    int32_t stride = 1;
    int32_t dilation = 1;
    int32_t pad_begin = 0;
    /// This is the source with the padding that an average may count.
    int32_t padded = 1;

    constexpr int32_t origin(int32_t position) const { return position * stride - pad_begin; }
    constexpr Interval taps_inside(int32_t position) const {
        return steps_inside(origin(position), dilation, kernel, source);
    }
    constexpr Interval positions_inside(int32_t tap) const {
        return steps_inside(tap * dilation - pad_begin, stride, positions, source);
    }
};

/// This is a window over depth, height and width; tensors with fewer spatial axes get trivial ones in front. A
/// transposed convolution slides over its output, which is then the source.
struct WindowGeometry {
    WindowAxis axes[largest_spatial_rank] = {};

    constexpr WindowGeometry(const Window& window, const Extents& source, const Extents& positions) {
        for (int32_t axis = 0; axis + 2 < source.rank; ++axis) {
            const int32_t padding = window.pad_begin[axis] + window.pad_end[axis] - window.overhang[axis];
            axes[axis + 2 + largest_spatial_rank - source.rank] = {.source = source[axis + 2],
                                                                   .positions = positions[axis + 2],
                                                                   .kernel = window.kernel[axis],
                                                                   .stride = window.stride[axis],
                                                                   .dilation = window.dilation[axis],
                                                                   .pad_begin = window.pad_begin[axis],
                                                                   .padded = source[axis + 2] + padding};
        }
    }

    constexpr int32_t source_size() const { return axes[0].source * axes[1].source * axes[2].source; }
    constexpr int32_t position_count() const { return axes[0].positions * axes[1].positions * axes[2].positions; }
    constexpr int32_t kernel_size() const { return axes[0].kernel * axes[1].kernel * axes[2].kernel; }
};

}  // namespace dlavp::operators
