#include "dlavp/models/nvdla/timing/conv/shape.h"

#include "dlavp/models/nvdla/timing/hardware.h"
#include "dlavp/models/nvdla/timing/older/convolution.h"

namespace dlavp::timing {
namespace {

/// CDMA stops taking beats for a cycle after the last atom of a line, and after every atom of the upper two of each
/// four surfaces, unless it has just stopped for the atom before.
Count pauses_per_slice(Count width, Count surfaces) {
    const auto in_set = [&](Count count) {
        if (count <= 2) return width == 1 ? count / 2 : count;
        return (width == 1 ? 0 : 1) + divide_up((count - 2) * width + 1, 2);
    };
    return surfaces / 4 * in_set(4) + in_set(surfaces % 4);
}

InputFetch feature_fetch(const arch::Config& config, const arch::Convolution& conv) {
    InputFetch fetch{.window = mcif::outstanding_beats, .path = cdma::feature_path(config)};
    const arch::Cube input = conv.fetched_input();
    const arch::Size size = input.size;
    fetch.grain = conv.line_packed ? std::clamp(conv.buffer.fetch_grain, 1U, size.height) : 1;
    for (std::uint32_t batch = 0; batch < conv.batches; ++batch) {
        // A grain of lines is read in all its surfaces before the next.
        const arch::Region cube = arch::cube_region(config, conv.input_precision, input, batch);
        const auto grains = static_cast<std::uint32_t>(size.height / fetch.grain);
        const std::uint64_t grain_stride = fetch.grain * cube.line_stride;
        fetch.regions.push_back(
            {cube.at, fetch.grain * cube.line_bytes, cube.surfaces, cube.surface_stride, grains, grain_stride});
        fetch.regions.push_back({cube.at + grains * grain_stride, size.height % fetch.grain * cube.line_bytes,
                                 cube.surfaces, cube.surface_stride});
    }
    if (size.positions() == 1 && conv.surface_packed) return fetch;

    const Count surfaces = arch::surface_count(config, conv.input_precision, size.channels);
    fetch.pace =
        1 + static_cast<Time>(pauses_per_slice(size.width, surfaces)) / static_cast<Time>(size.width * surfaces);
    // A grain takes a cycle for each request, one to end each surface, and one for each four surfaces.
    const Count atoms = size.width * fetch.grain;
    const Count asking = surfaces * (divide_up(atoms, cdma::request_atoms) + 1) + divide_up(surfaces, 4);
    fetch.asking.pace = static_cast<Time>(asking) / static_cast<Time>(atoms * surfaces);
    fetch.window = std::min(fetch.window, cdma::request_queue * std::min(cdma::request_atoms, atoms));
    return fetch;
}

/// The packer takes a cycle for each atom of the padded line, and one more to align it.
InputFetch image_fetch(const arch::Config& config, const arch::Convolution& conv) {
    InputFetch fetch{.window = mcif::outstanding_beats, .path = cdma::image_path(config)};
    const arch::PixelLayout& layout = arch::pixel_layout(conv.image.format);
    const Count width = conv.input.size.width;
    const Count atom = config.memory_atom;
    Count atoms = 0;
    Count cycles = 0;
    for (std::uint32_t plane = 0; plane < 2 && layout.plane_bytes[plane] != 0; ++plane) {
        const Count pixel = layout.plane_bytes[plane];
        const Count skipped = conv.image.x_offset * pixel;
        const Count read = divide_up((plane == 0 ? skipped : skipped % atom) + width * pixel, atom);
        const Count packed = (conv.padding.left + width + conv.padding.right - 1) * pixel / atom + 2;
        cycles += packed;
        atoms += read;
        arch::Region region = arch::image_region(config, conv, plane);
        region.at.address -= plane == 0 ? skipped : skipped % atom;
        region.line_bytes = read * atom;
        fetch.regions.push_back(region);
    }
    fetch.pace = static_cast<Time>(cycles) / static_cast<Time>(atoms);
    return fetch;
}

}  // namespace

ConvShape::ConvShape(const arch::Config& config, const arch::Convolution& conv)
    : group_kernels(arch::kernels_per_group(config, conv.precision)),
      kernels(conv.weights.kernels),
      shortest_pass(config.atomic_k),
      short_stripe(shortest_pass),
      long_stripe(2 * shortest_pass) {
    groups = divide_up(kernels, group_kernels);
    const arch::Size kernel = conv.weights.kernel;
    if (conv.from_image) {
        lines = conv.output.height;
        line_positions = conv.output.width;
        pass_multiple = conv.image.y_extension;
        passes =
            divide_up(kernel.height, pass_multiple) * divide_up(Count{kernel.width} * kernel.channels, config.atomic_c);
        short_stripe = long_stripe = csc::image_stripe(config);
    } else if (conv.winograd) {
        results = 4;
        line_positions = divide_up(static_cast<Count>(conv.output.positions()), results);
        passes = divide_up(kernel.channels, arch::winograd_block_channels);
    } else {
        line_positions = static_cast<Count>(conv.output.positions()) * conv.batches;
        const arch::PackingFacts& packing = arch::facts_of(conv.weights.packing);
        passes = divide_up(static_cast<Count>(kernel.positions()) * divide_up(kernel.channels, config.atomic_c),
                           packing.passes_at_once);
        shortest_pass /= packing.kernels_per_load;
    }
    shortest_last_pass = shortest_pass;
    long_stripes_from = 2 * long_stripe;
    if (config.older_design) older::shape_stripes(conv, *this);
}

InputFetch input_fetch(const arch::Config& config, const arch::Convolution& conv) {
    if (conv.buffer.reuse_data) return {};
    InputFetch fetch = conv.from_image ? image_fetch(config, conv) : feature_fetch(config, conv);
    if (config.older_design) older::pace_fetch(conv, fetch);
    return fetch;
}

Regions weight_regions(const arch::Config& config, const arch::Convolution& conv) {
    const arch::Weights& weights = conv.weights;
    if (weights.compressed) {
        const std::uint64_t groups = arch::divide_up(weights.kernels, arch::kernels_per_group(config, conv.precision));
        return {{{weights.at.ram, weights.group_sizes_address}, groups * sizeof(std::uint32_t)},
                {{weights.at.ram, weights.mask_address}, weights.mask_bytes},
                {weights.at, weights.bytes}};
    }
    const std::uint64_t bytes =
        weights.bytes != 0 ? weights.bytes : arch::stored_weight_bytes(config, arch::weight_layout(config, conv));
    return {{weights.at, bytes / config.memory_atom * config.memory_atom}};
}

}  // namespace dlavp::timing
