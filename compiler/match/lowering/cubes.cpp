#include "dlavp/compiler/match/lowering/cubes.h"

#include <algorithm>
#include <numeric>
#include <utility>

namespace dlavp::compiler::matching {
namespace {

/// Gives one value for each channel, or none if all are `neutral`.
std::vector<float> per_channel(std::vector<float> values, std::uint32_t channels, float neutral) {
    if (std::ranges::all_of(values, [&](float value) { return value == neutral; })) return {};
    if (values.size() == 1) return std::vector<float>(channels, values[0]);
    return values;
}

}  // namespace

Weights share(Tensor tensor) { return std::make_shared<const Tensor>(std::move(tensor)); }

ClassId filled(Terms& terms, const arch::Size& size, float value) {
    Tensor values{net::shape_of(size), std::vector<float>(size.positions() * size.channels, value)};
    return terms.add_cube(Constant{.values = share(std::move(values))}, size);
}

ClassId box(Terms& terms, ClassId cube, const net::Slice& start, const arch::Size& size) {
    return size == terms.size(cube) ? cube : terms.add_layer(start, size, {cube});
}

ClassId crop(Terms& terms, ClassId cube, const Direction& direction, std::int64_t start, std::int64_t count) {
    net::Slice slice;
    slice.*direction.start = u32(start);
    arch::Size size = terms.size(cube);
    size.*direction.extent = u32(count);
    return box(terms, cube, slice, size);
}

ClassId crop_channels(Terms& terms, ClassId cube, std::int64_t first, std::int64_t count) {
    arch::Size size = terms.size(cube);
    size.channels = u32(count);
    return box(terms, cube, {.channel = u32(first)}, size);
}

ClassId select_channels(Terms& terms, ClassId cube, std::vector<std::int64_t> channels, bool must_fold) {
    arch::Size size = terms.size(cube);
    std::vector<std::int64_t> all(size.channels);
    std::iota(all.begin(), all.end(), 0);
    if (channels == all) return cube;
    size.channels = static_cast<std::uint32_t>(channels.size());
    return terms.add_cube(Select{std::move(channels), must_fold}, size, {cube});
}

ClassId join(Terms& terms, std::vector<ClassId> parts, net::Concat::Axis axis) {
    if (parts.size() == 1) return parts[0];
    arch::Size size = terms.size(parts[0]);
    for (std::size_t index = 1; index < parts.size(); ++index) {
        const arch::Size part = terms.size(parts[index]);
        switch (axis) {
            case net::Concat::Axis::rows:
                size.height += part.height;
                break;
            case net::Concat::Axis::columns:
                size.width += part.width;
                break;
            case net::Concat::Axis::channels:
                size.channels = net::whole_atoms(size.channels, terms.target().channel_atom()) + part.channels;
        }
    }
    return terms.add_layer(net::Concat{axis}, size, std::move(parts));
}

ClassId join_channels(Terms& terms, const std::vector<ClassId>& parts) {
    std::vector<std::int64_t> used;
    std::uint32_t start = 0;
    for (const ClassId part : parts) {
        const std::uint32_t channels = terms.size(part).channels;
        for (std::uint32_t channel = 0; channel < channels; ++channel) used.push_back(start + channel);
        start += net::whole_atoms(channels, terms.target().channel_atom());
    }
    return select_channels(terms, join(terms, parts, net::Concat::Axis::channels), std::move(used));
}

ClassId weave(Terms& terms, std::vector<ClassId> parts, std::int64_t runs) {
    if (parts.size() == 1) return parts[0];
    for (ClassId& part : parts) part = terms.fold(part, runs);
    return join(terms, std::move(parts), net::Concat::Axis::columns);
}

std::vector<ClassId> unweave(Terms& terms, ClassId cube, std::int64_t parts, std::int64_t length) {
    const auto positions = static_cast<std::int64_t>(terms.size(cube).positions());
    const ClassId rows = terms.fold(cube, positions / (parts * length));
    std::vector<ClassId> pieces;
    for (std::int64_t part = 0; part < parts; ++part)
        pieces.push_back(crop(terms, rows, across, part * length, length));
    return pieces;
}

ClassId scale_and_shift(Terms& terms, ClassId cube, std::vector<float> scale, std::vector<float> bias) {
    const arch::Size size = terms.size(cube);
    net::Sdp sdp{.scale = per_channel(std::move(scale), size.channels, 1),
                 .bias = per_channel(std::move(bias), size.channels, 0)};
    return sdp == net::Sdp{} ? cube : terms.add_layer(std::move(sdp), size, {cube});
}

ClassId combine(Terms& terms, ClassId cube, net::Combine how, ClassId operand) {
    const arch::Size size = terms.size(cube);
    return terms.add_layer(net::Sdp{.combine = how, .operand_per_channel = terms.size(operand) != size}, size,
                           {cube, operand});
}

ClassId convolve(Terms& terms, ClassId cube, net::Convolution convolution, Reach reach) {
    const arch::Size input = terms.size(cube);
    net::Slice start;
    arch::Size read = input;
    arch::Size computed = reach.output;
    Border zeros;
    for (const Direction& direction : directions) {
        const std::int64_t taps = convolution.weights->shape[direction.weight_axis];
        convolution.kernel.*direction.step = u32(taps);
        if (taps == 1) convolution.dilation.*direction.step = 1;
        const std::int64_t span = (taps - 1) * convolution.dilation.*direction.step + 1;
        const std::int64_t extent = input.*direction.extent;
        const std::int64_t outputs = reach.output.*direction.extent;
        std::uint32_t& stride = convolution.stride.*direction.step;

        // The hardware has no windows that lie wholly in the padding.
        const std::int64_t skipped = ceil_div(std::max<std::int64_t>(1 - span - reach.start(direction), 0), stride);
        const std::int64_t kept = std::min(outputs, ceil_div(extent - reach.start(direction), stride)) - skipped;
        if (kept <= 0) return filled(terms, reach.output, 0);
        zeros.padding.*direction.before = u32(skipped);
        zeros.padding.*direction.after = u32(outputs - skipped - kept);
        computed.*direction.extent = u32(kept);

        const std::int64_t first = reach.start(direction) + skipped * stride;
        const std::int64_t end = first + (kept - 1) * stride + span;
        if (kept == 1) stride = 1;
        convolution.padding.*direction.before = u32(std::max<std::int64_t>(-first, 0));
        convolution.padding.*direction.after = u32(std::max<std::int64_t>(end - extent, 0));
        start.*direction.start = u32(std::max<std::int64_t>(first, 0));
        // Less than a stride may be left over, since it makes no further window.
        read.*direction.extent = u32(extent - end < stride ? extent : end) - start.*direction.start;
    }
    cube = terms.add_layer(net::Sdp{.convolution = std::move(convolution)}, computed, {box(terms, cube, start, read)});
    return computed == reach.output ? cube : terms.add_cube(zeros, reach.output, {cube});
}

ClassId mix_channels(Terms& terms, ClassId cube, Weights weights) {
    arch::Size size = terms.size(cube);
    size.channels = u32(weights->shape[0]);
    return convolve(terms, cube, {.weights = std::move(weights), .auxiliary = true}, {.output = size});
}

net::Convolution depthwise(std::uint32_t channels, const std::vector<float>& taps, std::int64_t width) {
    Tensor weights{{channels, 1, static_cast<std::int64_t>(taps.size()) / width, width}, {}};
    for (std::uint32_t channel = 0; channel < channels; ++channel) {
        weights.values.insert(weights.values.end(), taps.begin(), taps.end());
    }
    return {.weights = share(std::move(weights)), .groups = channels, .auxiliary = true};
}

ClassId pool(Terms& terms, ClassId cube, net::Pool window) {
    arch::Size size = terms.size(cube);
    for (const Direction& direction : directions) {
        const std::uint32_t padded =
            window.padding.*direction.before + size.*direction.extent + window.padding.*direction.after;
        const std::uint32_t kernel = window.kernel.*direction.step;
        std::uint32_t& stride = window.stride.*direction.step;
        size.*direction.extent = (padded - kernel) / stride + 1;
        if (size.*direction.extent > 1) continue;
        // A single window needs no stride, and nothing beyond its end.
        stride = 1;
        const std::uint32_t unread_padding = std::min(padded - kernel, window.padding.*direction.after);
        window.padding.*direction.after -= unread_padding;
        cube = crop(terms, cube, direction, 0, terms.size(cube).*direction.extent - (padded - kernel - unread_padding));
    }
    if (window.kernel == arch::Pair{} && window.stride == arch::Pair{}) return cube;
    return terms.add_layer(window, size, {cube});
}

}  // namespace dlavp::compiler::matching
