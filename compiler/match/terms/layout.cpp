#include "dlavp/compiler/match/terms/layout.h"

#include <algorithm>
#include <iterator>

namespace dlavp::compiler::matching {
namespace {

/// Splits the factor within which `elements` of the innermost elements end.
bool cut_factors(Factors& factors, std::int64_t elements) {
    for (std::size_t index = factors.size(); index-- > 0 && elements > 1;) {
        Factor& factor = factors[index];
        if (elements % factor.extent == 0) {
            elements /= factor.extent;
            continue;
        }
        if (factor.extent % elements != 0) return false;
        Factor outer = factor;
        outer.extent /= elements;
        outer.stride *= elements;
        factor.extent = elements;
        factors.insert(factors.begin() + static_cast<std::ptrdiff_t>(index), outer);
        break;
    }
    return true;
}

std::optional<Factors> mark_channels(Factors factors, const Layout& layout, bool Factor::*mark) {
    if (layout.channels == 1) return factors;
    if (!cut_factors(factors, layout.inner) || !cut_factors(factors, layout.span())) return std::nullopt;
    for (std::size_t index = 0; index < factors.size(); ++index) {
        const std::int64_t after = product_of(factors, index + 1);
        factors[index].*mark = after >= layout.inner && after < layout.span();
    }
    return factors;
}

}  // namespace

std::int64_t stride_of(const Shape& shape, std::size_t axis) {
    std::int64_t stride = 1;
    for (std::size_t later = axis + 1; later < shape.size(); ++later) stride *= shape[later];
    return stride;
}

Layout axis_layout(const Shape& shape, std::size_t axis) { return {shape[axis], stride_of(shape, axis)}; }

Layout default_layout(const Shape& shape) {
    constexpr std::int64_t most_colours = 4;
    if (shape.size() < 2) return {element_count(shape), 1};
    const bool is_image = shape.size() == 4 && shape[3] > 1 && shape[3] <= most_colours && shape[1] > most_colours &&
                          shape[2] > most_colours;
    return axis_layout(shape, is_image ? 3 : 1);
}

bool suits_port(const Shape& shape, const Layout& layout) {
    return layout.channels == 1 || layout.inner == 1 || layout.span() == element_count(shape) ||
           layout.span() == stride_of(shape, 0);
}

arch::Size natural_size(const Shape& shape, const Layout& layout) {
    const std::int64_t positions = element_count(shape) / layout.channels;
    std::int64_t width = positions;
    if (shape.size() == 4 && layout == axis_layout(shape, 1)) {
        width = shape[3];
    } else if (const std::optional<Factors> factors = factorise(shape, layout); factors && positions > 1) {
        width = positions_of(*factors).back().extent;
    }
    return {.width = u32(width), .height = u32(positions / width), .channels = u32(layout.channels)};
}

Layout AxisPlace::resized(Layout layout, std::int64_t from, std::int64_t to) const {
    if (among == Among::channels) layout.channels = layout.channels / from * to;
    if (among == Among::inner_positions) layout.inner = layout.inner / from * to;
    return layout;
}

std::optional<AxisPlace> place_axis(const Shape& shape, const Layout& layout, std::size_t axis) {
    using Among = AxisPlace::Among;
    const std::int64_t stride = stride_of(shape, axis);
    const std::int64_t block = stride * shape[axis];
    if (layout.inner % block == 0) return AxisPlace{Among::inner_positions, stride};
    if (stride % layout.span() == 0) return AxisPlace{Among::outer_positions, stride / layout.channels};
    if (stride % layout.inner == 0 && layout.span() % block == 0) {
        return AxisPlace{Among::channels, stride / layout.inner};
    }
    return std::nullopt;
}

std::optional<Factors> factorise(const Shape& shape, const Layout& layout) {
    Factors factors;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
        if (shape[axis] > 1) factors.push_back({.extent = shape[axis], .stride = stride_of(shape, axis), .axis = axis});
    }
    return mark_channels(std::move(factors), layout, &Factor::is_channel);
}

Factors permute(const Factors& factors, const std::vector<std::size_t>& permutation) {
    Factors permuted;
    for (const std::size_t axis : permutation) {
        std::ranges::copy_if(factors, std::back_inserter(permuted), [&](const Factor& f) { return f.axis == axis; });
    }
    return permuted;
}

std::optional<Factors> aim_at(Factors factors, const Layout& layout) {
    return mark_channels(std::move(factors), layout, &Factor::becomes_channel);
}

std::optional<Layout> layout_of(const Factors& factors) {
    Layout layout;
    bool past_channels = false;
    for (std::size_t index = factors.size(); index-- > 0;) {
        const Factor& factor = factors[index];
        if (factor.is_channel && past_channels) return std::nullopt;
        if (factor.is_channel) {
            layout.channels *= factor.extent;
        } else if (layout.channels == 1) {
            layout.inner *= factor.extent;
        } else {
            past_channels = true;
        }
    }
    return layout;
}

Factors channels_of(const Factors& factors) {
    Factors chosen = factors;
    std::erase_if(chosen, [](const Factor& factor) { return !factor.is_channel; });
    return chosen;
}

Factors positions_of(const Factors& factors) {
    Factors chosen = factors;
    std::erase_if(chosen, [](const Factor& factor) { return factor.is_channel; });
    return chosen;
}

std::int64_t product_of(const Factors& factors, std::size_t first) {
    std::int64_t product = 1;
    for (std::size_t index = first; index < factors.size(); ++index) product *= factors[index].extent;
    return product;
}

std::vector<std::int64_t> offsets_of(const Factors& factors) {
    std::vector<std::int64_t> offsets{0};
    for (const Factor& factor : factors) {
        std::vector<std::int64_t> finer;
        for (const std::int64_t offset : offsets) {
            for (std::int64_t index = 0; index < factor.extent; ++index)
                finer.push_back(offset + index * factor.stride);
        }
        offsets = std::move(finer);
    }
    return offsets;
}

}  // namespace dlavp::compiler::matching
