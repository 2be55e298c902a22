#include "dlavp/compiler/reference/kernels.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "dlavp/compiler/reference/product.h"
#include "dlavp/firmware/operators/product.h"
#include "dlavp/firmware/operators/window.h"

namespace dlavp::compiler {
namespace {

using operators::Call;
using operators::Extents;
using operators::Interval;
using operators::WindowAxis;
using operators::WindowGeometry;
using Tap = std::array<std::int32_t, 3>;

std::vector<std::size_t> dense_rows(std::size_t rows, std::size_t columns) {
    std::vector<std::size_t> offsets(rows);
    for (std::size_t i = 0; i < rows; ++i) offsets[i] = i * columns;
    return offsets;
}

std::vector<Tap> taps_of(const WindowGeometry& geometry) {
    std::vector<Tap> taps;
    for (std::int32_t z = 0; z < geometry.axes[0].kernel; ++z) {
        for (std::int32_t y = 0; y < geometry.axes[1].kernel; ++y) {
            for (std::int32_t x = 0; x < geometry.axes[2].kernel; ++x) taps.push_back({z, y, x});
        }
    }
    return taps;
}

/// Calls `visit(position, offset, count)` for each row of window positions at which a tap lies inside the source.
template <typename Visit>
void for_each_run(const WindowGeometry& geometry, const Tap& tap, Visit visit) {
    const WindowAxis* axes = geometry.axes;
    const auto source = [&](int i, std::int32_t position) {
        return axes[i].origin(position) + tap[i] * axes[i].dilation;
    };
    const Interval planes = axes[0].positions_inside(tap[0]);
    const Interval rows = axes[1].positions_inside(tap[1]);
    const Interval columns = axes[2].positions_inside(tap[2]);
    if (columns.size() == 0) return;
    for (std::int32_t z = planes.first; z < planes.last; ++z) {
        for (std::int32_t y = rows.first; y < rows.last; ++y) {
            visit((z * axes[1].positions + y) * axes[2].positions + columns.first,
                  (source(0, z) * axes[1].source + source(1, y)) * axes[2].source + source(2, columns.first),
                  columns.size());
        }
    }
}

/// This is a channel, padded and split by its position modulo the stride. What a tap reads over all window positions is
/// then one consecutive run, at the cost of some useless positions after each row.
class PhasePlanes {
public:
    explicit PhasePlanes(const WindowGeometry& geometry) : geometry_(geometry), planes_(geometry) {
        for (WindowAxis& axis : planes_.axes) {
            axis.positions += (axis.kernel - 1) * axis.dilation / axis.stride;
            axis.dilation = 1;
            plane_size_ *= axis.positions;
        }
        for (const Tap& tap : taps_of(geometry)) {
            Tap phase{};
            double shift = 0;
            for (int i = 0; i < 3; ++i) {
                const WindowAxis& axis = geometry.axes[i];
                const std::int32_t whole_strides = tap[i] * axis.dilation / axis.stride;
                phase[i] = tap[i] * axis.dilation % axis.stride;
                shift = shift * planes_.axes[i].positions + whole_strides;
            }
            const auto index = std::find(phases_.begin(), phases_.end(), phase) - phases_.begin();
            if (index == std::ssize(phases_)) phases_.push_back(phase);
            tap_starts_.push_back(index * plane_size_ + shift);
        }
    }

    /// The result is a double, because absurd windows overflow any integer.
    double channel_size() const { return plane_size_ * phases_.size(); }
    std::size_t columns() const {
        const WindowAxis* axes = geometry_.axes;
        return row_start(axes[0].positions - 1, axes[1].positions - 1) + axes[2].positions;
    }

    std::vector<std::size_t> rows(std::size_t channels) const {
        std::vector<std::size_t> offsets;
        for (std::size_t c = 0; c < channels; ++c) {
            for (const double start : tap_starts_)
                offsets.push_back(static_cast<std::size_t>(c * channel_size() + start));
        }
        return offsets;
    }

    /// Leaves the padding as it is.
    void spread(const float* channel, float* planes) const {
        const std::int32_t stride = planes_.axes[2].stride;
        for (const Tap& phase : phases_) {
            for_each_run(planes_, phase, [&](std::int32_t position, std::int32_t offset, std::int32_t count) {
                if (stride == 1) std::copy_n(channel + offset, count, planes + position);
                for (std::int32_t i = 0; stride != 1 && i < count; ++i)
                    planes[position + i] = channel[offset + i * stride];
            });
            planes += static_cast<std::size_t>(plane_size_);
        }
    }

    void crop(const float* sums, float* out) const {
        const WindowAxis* axes = geometry_.axes;
        for (std::int32_t z = 0; z < axes[0].positions; ++z) {
            for (std::int32_t y = 0; y < axes[1].positions; ++y) {
                out = std::copy_n(sums + row_start(z, y), axes[2].positions, out);
            }
        }
    }

private:
    std::size_t row_start(std::size_t z, std::size_t y) const {
        return (z * planes_.axes[1].positions + y) * planes_.axes[2].positions;
    }

    WindowGeometry geometry_;
    WindowGeometry planes_;
    double plane_size_ = 1;
    std::vector<Tap> phases_;
    std::vector<double> tap_starts_;
};

void convolve_by_product(const Call& call) {
    const Extents& shape = call.output.shape;
    const WindowGeometry geometry(call.attributes.window, call.inputs[0].shape, shape);
    const PhasePlanes planes(geometry);
    const std::size_t groups = call.attributes.groups;
    const std::size_t channels = call.inputs[1].shape[1];
    const std::size_t kernels = shape[1] / groups;
    if (planes.channel_size() * std::max(channels, kernels) > operators::largest_tensor) return operators::run(call);

    const auto channel_size = static_cast<std::size_t>(planes.channel_size());
    const std::size_t in_size = geometry.source_size();
    const std::size_t out_size = geometry.position_count();
    const bool pointwise = call.attributes.window == operators::Window{};
    const std::vector<std::size_t> rows = planes.rows(channels);
    std::vector<float> spread(pointwise ? 0 : channels * channel_size);
    std::vector<float> sums(pointwise ? 0 : kernels * planes.columns());
    for (std::size_t part = 0; part < shape[0] * groups; ++part) {
        const float* in = call.inputs[0].data + part * channels * in_size;
        float* out = call.output.data + part * kernels * out_size;
        const std::size_t first_kernel = part % groups * kernels;
        for (std::size_t c = 0; !pointwise && c < channels; ++c)
            planes.spread(in + c * in_size, &spread[c * channel_size]);
        multiply_matrices({.a = call.inputs[1].data + first_kernel * rows.size(),
                           .b = pointwise ? in : spread.data(),
                           .b_rows = rows.data(),
                           .bias = call.input_count == 3 ? call.inputs[2].data + first_kernel : nullptr,
                           .out = pointwise ? out : sums.data(),
                           .rows = kernels,
                           .depth = rows.size(),
                           .columns = planes.columns()});
        for (std::size_t k = 0; !pointwise && k < kernels; ++k)
            planes.crop(&sums[k * planes.columns()], out + k * out_size);
    }
}

/// Each tap is a pointwise convolution, whose result is added to the output at the tap's offset.
void convolve_transposed_by_product(const Call& call) {
    const Extents& shape = call.output.shape;
    const WindowGeometry geometry(call.attributes.window, shape, call.inputs[0].shape);
    const std::size_t groups = call.attributes.groups;
    const std::size_t channels = call.inputs[0].shape[1] / groups;
    const std::size_t kernels = shape[1] / groups;
    const std::size_t in_size = geometry.position_count();
    const std::size_t out_size = geometry.source_size();
    if (kernels * in_size > operators::largest_tensor) return operators::run(call);

    for (std::int32_t plane = 0; plane < shape.count(0, 2); ++plane) {
        const float bias = call.input_count == 3 ? call.inputs[2].data[plane % shape[1]] : 0;
        std::fill_n(call.output.data + plane * out_size, out_size, bias);
    }
    const std::vector<Tap> taps = taps_of(geometry);
    const std::vector<std::size_t> rows = dense_rows(channels, in_size);
    std::vector<float> matrix(kernels * channels);
    std::vector<float> sums(kernels * in_size);
    for (std::size_t step = 0; step < shape[0] * groups * taps.size(); ++step) {
        const std::size_t part = step / taps.size();
        const std::size_t tap = step % taps.size();
        const float* weights = call.inputs[1].data + part % groups * matrix.size() * taps.size() + tap;
        for (std::size_t i = 0; i < matrix.size(); ++i)
            matrix[i % kernels * channels + i / kernels] = weights[i * taps.size()];
        multiply_matrices({matrix.data(), call.inputs[0].data + part * channels * in_size, rows.data(), nullptr,
                           sums.data(), kernels, channels, in_size});
        for (std::size_t k = 0; k < kernels; ++k) {
            float* out = call.output.data + (part * kernels + k) * out_size;
            for_each_run(geometry, taps[tap], [&](std::int32_t position, std::int32_t offset, std::int32_t count) {
                for (std::int32_t i = 0; i < count; ++i) {
                    out[offset + i * geometry.axes[2].stride] += sums[k * in_size + position + i];
                }
            });
        }
    }
}

void multiply_pair(const float* a, const float* b, float* out, std::size_t rows, std::size_t depth,
                   std::size_t columns) {
    multiply_matrices({a, b, dense_rows(depth, columns).data(), nullptr, out, rows, depth, columns});
}

}  // namespace

void run_vectorised(const Call& call) {
    if (call.output.shape.count() == 0 || call.inputs[0].shape.count() == 0) return operators::run(call);
    switch (call.opcode) {
        case operators::Opcode::conv:
            return convolve_by_product(call);
        case operators::Opcode::conv_transpose:
            return convolve_transposed_by_product(call);
        case operators::Opcode::matmul:
            return operators::for_each_matrix(call, multiply_pair);
        default:
            return operators::run(call);
    }
}

}  // namespace dlavp::compiler
