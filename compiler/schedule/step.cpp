#include "dlavp/compiler/schedule/step.h"

#include <algorithm>
#include <cassert>

#include "dlavp/compiler/ir/program/limits.h"

namespace dlavp::compiler::schedule {
namespace {

/// A sliding window along one axis.
struct Slide {
    std::uint32_t span = 1;
    std::uint32_t stride = 1;
    std::uint32_t padding_before = 0;
    std::uint32_t extent = 1;  ///< of the input

    std::uint32_t most_read(std::uint32_t outputs) const { return std::min((outputs - 1) * stride + span, extent); }
};

struct Reach {
    Span read{};
    std::uint32_t padding_before = 0;
    std::uint32_t padding_after = 0;
};

Reach reach(const Slide& slide, Span outputs) {
    const std::int64_t begin = std::int64_t{outputs.first} * slide.stride - slide.padding_before;
    const std::int64_t end = begin + std::int64_t{outputs.count - 1} * slide.stride + slide.span;
    const std::int64_t first = std::max<std::int64_t>(begin, 0);
    const std::int64_t last = std::min<std::int64_t>(end, slide.extent);
    assert(first < last && "a window lies wholly in the padding");
    return {{static_cast<std::uint32_t>(first), static_cast<std::uint32_t>(last - first)},
            static_cast<std::uint32_t>(first - begin),
            static_cast<std::uint32_t>(end - last)};
}

struct Slides {
    Slide lines{};
    Slide columns{};
};

Slides make_slides(arch::Pair kernel, arch::Pair stride, arch::Pair dilation, const arch::Padding& padding,
                   arch::Size input) {
    return {{(kernel.y - 1) * dilation.y + 1, stride.y, padding.top, input.height},
            {(kernel.x - 1) * dilation.x + 1, stride.x, padding.left, input.width}};
}

Slides pool_slides(const Step& step) {
    if (!step.pool) return make_slides({}, {}, {}, {}, step.unpooled);
    return make_slides(step.pool->kernel, step.pool->stride, {}, step.pool_padding, step.unpooled);
}

Slides conv_slides(const Step& step) {
    const program::Convolution* conv = step.conv();
    if (!conv) return make_slides({}, {}, {}, {}, step.input.size);
    const arch::Pair window = conv->winograd ? arch::Pair{3, 3} : conv->kernel;
    return make_slides(window, step.conv_stride, conv->dilation, step.conv_padding, step.input.size);
}

/// Turns a box of outputs into the box of inputs that they read, and gives the padding around that.
arch::Padding widen(const Slides& slides, Box& box) {
    const Reach lines = reach(slides.lines, box.lines);
    const Reach columns = reach(slides.columns, box.columns);
    box.lines = lines.read;
    box.columns = columns.read;
    return {columns.padding_before, columns.padding_after, lines.padding_before, lines.padding_after};
}

arch::Cube crop_operands(const Target& target, const arch::OperandStream& stream, arch::Cube cube, Box box) {
    if (!stream.per_element) box.lines = box.columns = {0, 1};
    const std::uint64_t atom = arch::operand_atom_bytes(target.config, target.precision, stream);
    cube.at = cube.at + std::uint64_t{box.channels.first / target.lanes()} * cube.surface_stride +
              std::uint64_t{box.lines.first} * cube.line_stride + box.columns.first * atom;
    cube.size = box.size();
    return cube;
}

void crop_image(Step& step, const Box& box) {
    assert(box.columns.first == 0);
    step.input.at = step.input.at + std::uint64_t{box.lines.first} * step.input.line_stride;
    step.image->uv_address += std::uint64_t{box.lines.first} * step.image->uv_line_stride;
    step.input.size = {box.columns.count, box.lines.count, step.input.size.channels};
}

void add_cube(Hash& hash, const arch::Cube& cube) {
    hash.add(cube.size.width, cube.size.height, cube.size.channels, cube.line_stride, cube.surface_stride);
}

void add_window(Hash& hash, arch::Pair kernel, arch::Pair stride, const arch::Padding& padding) {
    hash.add(kernel.x, kernel.y, stride.x, stride.y, padding.left, padding.right, padding.top, padding.bottom);
}

}  // namespace

Span even_share(std::uint32_t extent, std::uint32_t parts, std::uint32_t index) {
    const std::uint32_t longer = extent % parts;
    return {index * (extent / parts) + std::min(index, longer), extent / parts + (index < longer ? 1 : 0)};
}

arch::Cube cube_in(const Target& target, BufferId buffer, arch::Size size) {
    arch::Cube cube = arch::packed_cube(target.config, target.precision, size, start_of(buffer));
    cube.batch_stride = 0;
    return cube;
}

std::uint64_t packed_bytes(const Target& target, arch::Size size) {
    return size.positions() * arch::surface_count(target.config, target.precision, size.channels) *
           target.config.memory_atom;
}

arch::Cube crop(const Target& target, const arch::Cube& cube, const Box& box) {
    assert(box.channels.first % target.lanes() == 0);
    arch::Cube cropped = cube;
    cropped.at = cube.at + arch::feature_offset(target.config, target.precision, cube, box.channels.first,
                                                box.lines.first, box.columns.first);
    cropped.size = box.size();
    return cropped;
}

Span channel_band(const Target& target, const Step& step, Span kernels) {
    const std::uint32_t group_kernels = step.all_kernels / step.conv()->groups;
    const std::uint32_t group_channels = step.all_channels / step.conv()->groups;
    const std::uint32_t first = kernels.first / group_kernels * group_channels / target.lanes() * target.lanes();
    return {first, ((kernels.end() - 1) / group_kernels + 1) * group_channels - first};
}

std::uint64_t kept_weights(const Step& step, Span kernels) {
    const program::Convolution& conv = *step.conv();
    if (conv.pruning) return conv.pruning->kept_before[kernels.end()] - conv.pruning->kept_before[kernels.first];
    return std::uint64_t{kernels.count} * (step.all_channels / conv.groups) * conv.kernel.x * conv.kernel.y;
}

std::uint32_t most_side_parts(const Step& step, std::uint32_t extent) {
    if (step.rubik) return 1;
    return step.is_winograd() ? extent / program::least_winograd_side : extent;
}

Span side_share(const Step& step, std::uint32_t extent, std::uint32_t parts, std::uint32_t index) {
    const std::uint32_t grain = step.is_winograd() ? program::winograd_grain : 1;
    const Span grains = even_share(extent / grain, parts, index);
    return {grains.first * grain, grains.count * grain};
}

Step part(const Target& target, const Step& step, const Box& box) {
    assert(!step.rubik || box.size() == step.output.size);
    if (step.rubik) return step;
    Step cut = step;
    cut.output = crop(target, step.output, box);
    cut.within = {{step.within.channels.first + box.channels.first, box.channels.count},
                  {step.within.lines.first + box.lines.first, box.lines.count},
                  {step.within.columns.first + box.columns.first, box.columns.count}};

    Box read = box;
    cut.pool_padding = widen(pool_slides(step), read);
    cut.unpooled = read.size();
    for (std::size_t i = 0; step.sdp && i < step.operands.size(); ++i) {
        const arch::OperandStream& stream = step.stages()[i]->setup.stream;
        if (stream.enabled) cut.operands[i] = crop_operands(target, stream, step.operands[i], read);
    }

    cut.conv_padding = widen(conv_slides(step), read);
    if (step.conv()) {
        read.channels = channel_band(target, step, cut.within.channels);
        read.channels.first -= channel_band(target, step, step.within.channels).first;
    }
    if (step.image) {
        crop_image(cut, read);
    } else {
        cut.input = crop(target, step.input, read);
    }
    return cut;
}

Span lines_read(const Step& step, Span lines) {
    return reach(conv_slides(step).lines, reach(pool_slides(step).lines, lines).read).read;
}

arch::Size largest_unpooled(const Step& step, arch::Size output) {
    const Slides slides = pool_slides(step);
    return {slides.columns.most_read(output.width), slides.lines.most_read(output.height), output.channels};
}

arch::Size smallest_unpooled(const Step& step, arch::Pair parts) {
    const auto least_read = [](const Slide& slide, std::uint32_t outputs, std::uint32_t count) {
        return std::min(reach(slide, even_share(outputs, count, 0)).read.count,
                        reach(slide, even_share(outputs, count, count - 1)).read.count);
    };
    const Slides slides = pool_slides(step);
    const arch::Size all = step.output.size;
    return {least_read(slides.columns, all.width, parts.x), least_read(slides.lines, all.height, parts.y),
            all.channels};
}

arch::Size largest_input(const Step& step, arch::Size output) {
    const arch::Size unpooled = largest_unpooled(step, output);
    const Slides slides = conv_slides(step);
    return {slides.columns.most_read(unpooled.width), slides.lines.most_read(unpooled.height),
            step.input.size.channels};
}

void for_each_access(const Target& target, const Step& step,
                     const std::function<void(BufferId, std::uint64_t, bool)>& visit) {
    using Kind = loadable::HostStep::Kind;
    if (step.host) {
        for (const loadable::HostStep& host : *step.host) {
            for (const loadable::FloatTensor& input : host.inputs) visit(buffer_of(input.at), 0, false);
            if (host.kind != Kind::call) visit(buffer_of(host.view.at), 0, host.kind == Kind::pack);
            if (host.kind != Kind::pack) visit(buffer_of(host.output.at), 0, true);
        }
        return;
    }
    const auto visit_cube = [&](const arch::Cube& cube, bool written) {
        visit(buffer_of(cube.at), arch::cube_region(target.config, target.precision, cube).bytes(), written);
    };
    visit_cube(step.input, false);
    for (std::size_t i = 0; step.sdp && i < step.operands.size(); ++i) {
        if (step.stages()[i]->setup.stream.enabled) visit_cube(step.operands[i], false);
    }
    if (step.run_time_weights) {
        visit(buffer_of(step.run_time_weights->at), std::uint64_t{step.all_kernels} * step.all_channels, false);
    }
    visit_cube(step.output, true);
}

std::uint64_t shape_key(const Target& target, const Step& step) {
    Hash hash;
    hash.add(step.sdp != nullptr, step.pool != nullptr, step.cdp != nullptr, step.host != nullptr);
    add_cube(hash, step.input);
    add_cube(hash, step.output);
    if (const program::Convolution* conv = step.conv()) {
        add_window(hash, conv->kernel, step.conv_stride, step.conv_padding);
        hash.add(conv->dilation.x, conv->dilation.y, conv->groups, step.all_kernels, step.all_channels);
        hash.add(conv->groups > 1 ? step.within.channels.first / target.lanes() : 0, step.run_time_weights.has_value());
        hash.add(step.image ? step.image->y_extension : 0, conv->winograd);
        hash.add(step.compressed ? kept_weights(step, step.within.channels) : 0);
    }
    for (std::size_t i = 0; step.sdp && i < step.operands.size(); ++i) {
        const arch::SdpStage& setup = step.stages()[i]->setup;
        hash.add(setup.enabled, setup.use_lut, setup.stream.enabled, setup.stream.per_element);
        hash.add(setup.stream.element_bytes());
        add_cube(hash, step.operands[i]);
    }
    if (step.pool) add_window(hash, step.pool->kernel, step.pool->stride, step.pool_padding);
    if (step.rubik) hash.add(step.rubik->mode, step.rubik->cell.x, step.rubik->cell.y);
    if (step.cdp) hash.add(step.cdp->sum_squares, step.cdp->window);
    return hash.value();
}

}  // namespace dlavp::compiler::schedule
