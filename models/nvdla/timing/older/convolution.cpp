#include "dlavp/models/nvdla/timing/older/convolution.h"

#include <bit>
#include <limits>

#include "dlavp/models/nvdla/arch/cbuf.h"
#include "dlavp/models/nvdla/timing/hardware.h"
#include "dlavp/models/nvdla/timing/older/port.h"

namespace dlavp::timing::older {
namespace {

/// What a fetch takes on the port, and in CDMA.
struct Effort {
    PortCost port{};
    Count cycles = 0;
};

constexpr Count words(Count atoms) { return divide_up(atoms, 2); }

// CDMA stores two surfaces at a time, a position a cycle, and takes no beat in every second of those cycles. A lone
// surface at the start of a CBUF entry goes two positions a cycle.
Effort feature_effort(const arch::Convolution& conv, const InputFetch& fetch) {
    const arch::Size size = conv.fetched_input().size;
    const Count surfaces = arch::surface_count(design, conv.input_precision, size.channels);
    if (size.positions() == 1 && conv.surface_packed) {
        PortCost cost;
        for (const arch::Region& region : fetch.regions) cost += port_cost({region.at, region.bytes()});
        return {cost, cost.beats + surfaces % 2 * conv.batches};
    }
    const auto grain_pauses = [&](Count lines) {
        const Count alternate = words(lines * size.width);
        const Count lone = surfaces % 4 == 3   ? alternate
                           : surfaces % 4 == 1 ? std::min(alternate, size.width % 2 * lines)
                                               : 0;
        return surfaces / 2 * alternate + lone;
    };
    const Count pauses =
        (size.height / fetch.grain * grain_pauses(fetch.grain) + grain_pauses(size.height % fetch.grain)) *
        conv.batches;
    const PortCost cost = port_cost(fetch.regions);
    return {cost, cost.beats + pauses};
}

// The padding passes through the same path as the data, two atoms a cycle.
Effort winograd_effort(const arch::Convolution& conv) {
    const arch::Region cube = arch::cube_region(design, conv.input_precision, conv.fetched_input());
    const Count line = words(conv.padding.left) + words(conv.input.size.width) + words(conv.padding.right);
    const PortCost cost = port_cost(cube, cdma::request_atoms);
    const Count lines = Count{arch::input_slices(conv)} * conv.stride.y * cube.surfaces;
    return {cost, lines * line + cost.beats - cost.words};
}

// A line is its left padding, its bundles of pixels and its right padding, each a request of whole words. Asking for
// room in CBUF takes a cycle more.
Effort image_effort(const arch::Convolution& conv, const InputFetch& fetch) {
    const arch::PixelLayout& layout = arch::pixel_layout(conv.image.format);
    const Count atom = design.memory_atom;
    Effort effort;
    Count line_words = 0;
    Count line_requests = 0;
    for (std::size_t plane = 0; plane < fetch.regions.size(); ++plane) {
        const arch::Region& region = fetch.regions[plane];
        const Count pixel = layout.plane_bytes[plane];
        const auto read = static_cast<Count>(region.line_bytes) / atom;
        const Count left =
            divide_up(std::max<Count>(0, conv.padding.left * pixel - conv.image.x_offset * pixel % atom), atom);
        const Count packed = (conv.padding.left + conv.input.size.width + conv.padding.right - 1) * pixel / atom + 2;
        const Count right = std::max<Count>(0, packed - left - read);
        const Count bundle = cdma::request_atoms << plane;
        const Count first = std::clamp<Count>(bundle + 1 - left, 0, read);
        arch::Region head = region;
        arch::Region tail = region;
        head.line_bytes = first * atom;
        tail.at.address += head.line_bytes;
        tail.line_bytes -= head.line_bytes;
        effort.port += port_cost(head);
        effort.port += port_cost(tail, bundle);
        line_words += words(left) + words(first) + words(read - first) + words(right);
        line_requests += Count{left > 0} + 1 + divide_up(read - first, bundle) + Count{right > 0};
    }
    effort.cycles = std::max(line_words, line_requests + 1) * fetch.regions.front().lines;
    return effort;
}

}  // namespace

// Stripes have 16 positions until at most 32 are left. With batches they have fewer, but no fewer operations.
void shape_stripes(const arch::Convolution& conv, ConvShape& shape) {
    const Count kernels_per_load = 2 / arch::element_bytes(conv.precision);
    const Count loads = shape.group_kernels / kernels_per_load;
    shape.kernels_per_load = kernels_per_load;
    shape.shortest_pass = loads;
    shape.shortest_last_pass = std::max(shortest_pass, divide_up(shape.last_kernels(), kernels_per_load));
    if (conv.from_image) return;
    const Count positions = std::max<Count>(1, loads / std::bit_floor(conv.batches));
    shape.short_stripe = positions * conv.batches;
    shape.long_stripe = 2 * shape.short_stripe;
    shape.long_stripes_from = std::numeric_limits<Count>::max();
}

void pace_fetch(const arch::Convolution& conv, InputFetch& fetch) {
    const Effort effort = conv.from_image ? image_effort(conv, fetch)
                          : conv.winograd ? winograd_effort(conv)
                                          : feature_effort(conv, fetch);
    if (effort.port.beats == 0) return;
    add_shared_beats(fetch.regions, effort.port.beats);
    fetch.pace = static_cast<Time>(effort.cycles) / static_cast<Time>(effort.port.beats);
    fetch.asking = {.burst = static_cast<Time>(effort.port.beats) / effort.port.bursts};
    if (conv.winograd) fetch.path = winograd_path;
}

}  // namespace dlavp::timing::older
