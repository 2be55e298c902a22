#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "dlavp/compiler/match/terms/terms.h"

// The small steps that rules build their right-hand sides from. Each gives the cube that it computes.
namespace dlavp::compiler::matching {

/// This is the most layers that one step of a lowering may become.
inline constexpr std::int64_t most_pieces = 1024;
/// This is the most weights, or taps, that a lowering may make up.
inline constexpr std::int64_t most_made_up_weights = std::int64_t{1} << 22;

/// These are the members that concern one of a cube's two spatial axes.
struct Direction {
    std::uint32_t arch::Size::*extent = nullptr;
    std::uint32_t arch::Pair::*step = nullptr;
    std::uint32_t arch::Padding::*before = nullptr;
    std::uint32_t arch::Padding::*after = nullptr;
    std::uint32_t net::Slice::*start = nullptr;
    net::Concat::Axis axis = net::Concat::Axis::rows;
    std::size_t weight_axis = 0;
};
inline constexpr Direction down{&arch::Size::height,
                                &arch::Pair::y,
                                &arch::Padding::top,
                                &arch::Padding::bottom,
                                &net::Slice::row,
                                net::Concat::Axis::rows,
                                2};
inline constexpr Direction across{&arch::Size::width,
                                  &arch::Pair::x,
                                  &arch::Padding::left,
                                  &arch::Padding::right,
                                  &net::Slice::column,
                                  net::Concat::Axis::columns,
                                  3};
inline constexpr Direction directions[] = {down, across};

using Weights = std::shared_ptr<const Tensor>;
Weights share(Tensor tensor);

ClassId filled(Terms& terms, const arch::Size& size, float value);
ClassId box(Terms& terms, ClassId cube, const net::Slice& start, const arch::Size& size);
ClassId crop(Terms& terms, ClassId cube, const Direction& direction, std::int64_t start, std::int64_t count);
/// `first` is a multiple of the channel atom.
ClassId crop_channels(Terms& terms, ClassId cube, std::int64_t first, std::int64_t count);
ClassId select_channels(Terms& terms, ClassId cube, std::vector<std::int64_t> channels, bool must_fold = false);
ClassId join(Terms& terms, std::vector<ClassId> parts, net::Concat::Axis axis);
/// Works like `join`, but without gaps between the parts.
ClassId join_channels(Terms& terms, const std::vector<ClassId>& parts);
/// Cuts the positions of each part into `runs` equal runs, and takes a run from each part in turn.
ClassId weave(Terms& terms, std::vector<ClassId> parts, std::int64_t runs);
/// Gives the reverse of weaving equal parts whose runs are `length` long.
std::vector<ClassId> unweave(Terms& terms, ClassId cube, std::int64_t parts, std::int64_t length);

/// Either vector may be empty, or hold one value for all channels.
ClassId scale_and_shift(Terms& terms, ClassId cube, std::vector<float> scale, std::vector<float> bias);
ClassId combine(Terms& terms, ClassId cube, net::Combine how, ClassId operand);

/// This says where a convolution's first window starts, which may be outside its input, and the size of its output.
struct Reach {
    std::int64_t row = 0;
    std::int64_t column = 0;
    arch::Size output{};

    std::int64_t& start(const Direction& direction) { return direction.axis == down.axis ? row : column; }
};
/// Crops or pads the input to suit. The kernel's size is taken from the weights.
ClassId convolve(Terms& terms, ClassId cube, net::Convolution convolution, Reach reach);
/// Gives a 1 x 1 convolution of one group.
ClassId mix_channels(Terms& terms, ClassId cube, Weights weights);
/// Gives a convolution that applies the same `taps`, in rows of `width`, to each channel on its own.
net::Convolution depthwise(std::uint32_t channels, const std::vector<float>& taps, std::int64_t width);
ClassId pool(Terms& terms, ClassId cube, net::Pool window);

}  // namespace dlavp::compiler::matching
