#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "dlavp/models/nvdla/arch/operation/common.h"
#include "dlavp/support/tensor.h"

// Which elements of a row-major tensor become the hardware's channels, and which its positions.
namespace dlavp::compiler::matching {

/// This is the tensor read as outer x channels x inner; positions run through outer, then inner. It does not depend on
/// the tensor's shape, so reshaping keeps it.
struct Layout {
    std::int64_t channels = 1;
    std::int64_t inner = 1;

    bool operator==(const Layout&) const = default;
    std::int64_t span() const { return channels * inner; }
};

constexpr std::uint32_t u32(std::int64_t number) { return static_cast<std::uint32_t>(number); }
constexpr std::int32_t i32(std::int64_t number) { return static_cast<std::int32_t>(number); }
constexpr std::int64_t ceil_div(std::int64_t number, std::int64_t divisor) { return (number + divisor - 1) / divisor; }

/// Gives the elements that one step along `axis` passes.
std::int64_t stride_of(const Shape& shape, std::size_t axis);
Layout axis_layout(const Shape& shape, std::size_t axis);
/// Channels first, unless the shape looks like that of a channels-last image.
Layout default_layout(const Shape& shape);
/// Says whether a sample of this layout is plain channels-first or channels-last data, as the platform reads and
/// writes.
bool suits_port(const Shape& shape, const Layout& layout);
/// Gives the cube whose rows are the tensor's last axis of positions.
arch::Size natural_size(const Shape& shape, const Layout& layout);

/// This says where one axis lies in a layout.
struct AxisPlace {
    enum class Among { inner_positions, channels, outer_positions };
    Among among = Among::channels;
    std::int64_t stride = 1;  ///< This counts channels or positions.

    /// The layout once the axis has changed its extent.
    Layout resized(Layout layout, std::int64_t from, std::int64_t to) const;
};

/// Gives nothing if the axis is partly channels and partly positions.
std::optional<AxisPlace> place_axis(const Shape& shape, const Layout& layout, std::size_t axis);

/// This is an axis, or a part of one, that is wholly channels or wholly positions.
struct Factor {
    std::int64_t extent = 1;
    std::int64_t stride = 1;  ///< This is the tensor's, and tells factors apart.
    std::size_t axis = 0;
    bool is_channel = false;
    bool becomes_channel = false;  ///< This holds in the layout that a rearrangement aims at.
};
/// Outermost first, and none of extent 1.
using Factors = std::vector<Factor>;

/// Gives nothing if the channels cut an axis unevenly.
std::optional<Factors> factorise(const Shape& shape, const Layout& layout);
/// Gives the factors in the order of a transposed tensor, whose axis i is `permutation[i]`.
Factors permute(const Factors& factors, const std::vector<std::size_t>& permutation);
/// Cuts and marks the factors for a new layout of the tensor that they make in their present order.
std::optional<Factors> aim_at(Factors factors, const Layout& layout);
/// Gives the layout with the same channels, if they are adjacent.
std::optional<Layout> layout_of(const Factors& factors);

Factors channels_of(const Factors& factors);
Factors positions_of(const Factors& factors);
std::int64_t product_of(const Factors& factors, std::size_t first = 0);
/// Counts through `factors`, giving the sum of each one's index times its stride.
std::vector<std::int64_t> offsets_of(const Factors& factors);

}  // namespace dlavp::compiler::matching
