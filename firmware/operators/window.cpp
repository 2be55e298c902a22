#include "window.h"

#include "families.h"

namespace dlavp::operators {
namespace {

/// This is the window at one position, clipped to the source.
struct Placement {
    int32_t index[largest_spatial_rank] = {};
    Interval taps[largest_spatial_rank] = {};
};

/// Calls `visit(position, placement)` for each position of the window.
template <typename Visit>
void for_each_placement(const WindowGeometry& geometry, Visit visit) {
    const WindowAxis* axes = geometry.axes;
    Placement at;
    int32_t position = 0;
    for (at.index[0] = 0; at.index[0] < axes[0].positions; ++at.index[0]) {
        at.taps[0] = axes[0].taps_inside(at.index[0]);
        for (at.index[1] = 0; at.index[1] < axes[1].positions; ++at.index[1]) {
            at.taps[1] = axes[1].taps_inside(at.index[1]);
            for (at.index[2] = 0; at.index[2] < axes[2].positions; ++at.index[2]) {
                at.taps[2] = axes[2].taps_inside(at.index[2]);
                visit(position++, at);
            }
        }
    }
}

/// Calls `visit(tap, offset)` with the offset into the kernel and that into one channel of the source.
template <typename Visit>
void for_each_tap(const WindowGeometry& geometry, const Placement& at, Visit visit) {
    const WindowAxis* axes = geometry.axes;
    for (int32_t z = at.taps[0].first; z < at.taps[0].last; ++z) {
        const int32_t plane = axes[0].origin(at.index[0]) + z * axes[0].dilation;
        for (int32_t y = at.taps[1].first; y < at.taps[1].last; ++y) {
            const int32_t row = plane * axes[1].source + axes[1].origin(at.index[1]) + y * axes[1].dilation;
            const int32_t offset = row * axes[2].source + axes[2].origin(at.index[2]);
            const int32_t tap = (z * axes[1].kernel + y) * axes[2].kernel;
            for (int32_t x = at.taps[2].first; x < at.taps[2].last; ++x) visit(tap + x, offset + x * axes[2].dilation);
        }
    }
}

const char* slid_shape(const Window& window, bool transposed, Extents& shape) {
    if (shape.rank < 3 || shape.rank > 2 + largest_spatial_rank) return "the input must have 3 to 5 axes";
    Extents kernel;
    for (int32_t axis = 0; axis + 2 < shape.rank; ++axis) {
        const int32_t stride = window.stride[axis];
        const int32_t least_pad = maths::min(window.pad_begin[axis], window.pad_end[axis]);
        if (window.kernel[axis] < 1 || stride < 1 || window.dilation[axis] < 1) {
            return "kernel sizes, strides and dilations must be positive";
        }
        kernel[kernel.rank++] = window.kernel[axis];
        const int32_t reach = maths::max(maths::max(window.pad_begin[axis], window.pad_end[axis]),
                                         maths::max(stride, window.dilation[axis]));
        if (window.span(axis) > largest_tensor || reach > largest_tensor || !within_limits(kernel)) {
            return "the window is absurdly large";
        }
        if (least_pad < (transposed ? -largest_tensor : 0)) return "the pads must not be negative";
        if (window.overhang[axis] < 0 || window.overhang[axis] > maths::max<int32_t>(window.pad_end[axis], 0)) {
            return "the overhang must be part of the padding";
        }
        const int64_t in = shape[axis + 2];
        const int64_t spare = window.pad_begin[axis] + window.pad_end[axis] - window.span(axis);
        if (in == 0 || (!transposed && in + spare < 0)) return "the window is larger than the padded input";
        const int64_t out = transposed ? (in - 1) * stride - spare : (in + spare) / stride + 1;
        if (out < 1) return "the pads leave no output";
        if (out > largest_tensor) return output_too_large;
        shape[axis + 2] = static_cast<int32_t>(out);
    }
    return nullptr;
}

float average_divisor(const WindowGeometry& geometry, const Placement& at, bool counts_padding) {
    int32_t count = 1;
    for (int32_t i = 0; i < largest_spatial_rank; ++i) {
        const WindowAxis& axis = geometry.axes[i];
        const Interval padded = steps_inside(at.index[i] * axis.stride, axis.dilation, axis.kernel, axis.padded);
        count *= (counts_padding ? padded : at.taps[i]).size();
    }
    return static_cast<float>(maths::max<int32_t>(count, 1));
}

/// Adds what the channels of one group give to one channel of the output.
void convolve_channel(const WindowGeometry& geometry, int32_t channels, const float* in, const float* weights,
                      float* out) {
    for_each_placement(geometry, [&](int32_t position, const Placement& at) {
        float sum = out[position];
        for (int32_t c = 0; c < channels; ++c) {
            const float* source = in + c * geometry.source_size();
            const float* kernel = weights + c * geometry.kernel_size();
            for_each_tap(geometry, at, [&](int32_t tap, int32_t offset) { sum += kernel[tap] * source[offset]; });
        }
        out[position] = sum;
    });
}

/// Adds what one channel of the input gives to one channel of a transposed convolution's output.
void spread_channel(const WindowGeometry& geometry, const float* in, const float* kernel, float* out) {
    for_each_placement(geometry, [&](int32_t position, const Placement& at) {
        for_each_tap(geometry, at, [&](int32_t tap, int32_t offset) { out[offset] += kernel[tap] * in[position]; });
    });
}

}  // namespace

const char* convolution_shape(const Call& call, Extents& shape) {
    const Extents& weights = call.inputs[1].shape;
    const int32_t groups = call.attributes.groups;
    const bool transposed = call.opcode == Opcode::conv_transpose;
    if (weights.rank != shape.rank) return "the weights must have as many axes as the input";
    if (const char* problem = slid_shape(call.attributes.window, transposed, shape)) return problem;
    for (int32_t axis = 2; axis < shape.rank; ++axis) {
        if (weights[axis] != call.attributes.window.kernel[axis - 2])
            return "the kernel's size differs from the weights'";
    }
    if (groups < 1 || weights[0] % groups != 0) return "the groups do not divide the weights";
    const int64_t over_groups = int64_t{weights[1]} * groups;
    if (shape[1] != (transposed ? weights[0] : over_groups)) return "the weights are for another number of channels";
    if (over_groups > largest_tensor) return output_too_large;
    shape[1] = transposed ? static_cast<int32_t>(over_groups) : weights[0];
    if (call.input_count == 3 && call.inputs[2].shape.count() != shape[1]) {
        return "the bias must have one element for each output channel";
    }
    return nullptr;
}

const char* pooling_shape(const Call& call, Extents& shape) { return slid_shape(call.attributes.window, false, shape); }

void run_convolution(const Call& call) {
    const Extents& in = call.inputs[0].shape;
    const Extents& shape = call.output.shape;
    const bool transposed = call.opcode == Opcode::conv_transpose;
    const WindowGeometry geometry(call.attributes.window, transposed ? shape : in, transposed ? in : shape);
    const int32_t channels = in[1] / call.attributes.groups;
    const int32_t kernels = shape[1] / call.attributes.groups;
    const int32_t in_size = in.count(2, in.rank);
    const int32_t out_size = shape.count(2, shape.rank);
    const float* weights = call.inputs[1].data;
    for (int32_t plane = 0; plane < shape[0] * shape[1]; ++plane) {
        const int32_t k = plane % shape[1];
        const float* source = call.inputs[0].data + plane / kernels * channels * in_size;
        float* out = call.output.data + plane * out_size;
        for (int32_t i = 0; i < out_size; ++i) out[i] = call.input_count == 3 ? call.inputs[2].data[k] : 0;
        if (!transposed) {
            convolve_channel(geometry, channels, source, weights + k * channels * geometry.kernel_size(), out);
            continue;
        }
        for (int32_t c = 0; c < channels; ++c) {
            const int32_t kernel = (k / kernels * channels + c) * kernels + k % kernels;
            spread_channel(geometry, source + c * in_size, weights + kernel * geometry.kernel_size(), out);
        }
    }
}

void run_pooling(const Call& call) {
    const WindowGeometry geometry(call.attributes.window, call.inputs[0].shape, call.output.shape);
    for (int32_t plane = 0; plane < call.output.shape.count(0, 2); ++plane) {
        const float* in = call.inputs[0].data + plane * geometry.source_size();
        float* out = call.output.data + plane * geometry.position_count();
        for_each_placement(geometry, [&](int32_t position, const Placement& at) {
            if (call.opcode == Opcode::max_pool) {
                float best = -maths::infinity;
                for_each_tap(geometry, at, [&](int32_t, int32_t offset) { best = maths::max(best, in[offset]); });
                out[position] = best;
                return;
            }
            float sum = 0;
            for_each_tap(geometry, at, [&](int32_t, int32_t offset) { sum += in[offset]; });
            out[position] = sum / average_divisor(geometry, at, call.attributes.counts_padding != 0);
        });
    }
}

}  // namespace dlavp::operators
