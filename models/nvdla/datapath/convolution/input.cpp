#include "dlavp/models/nvdla/datapath/convolution/input.h"

#include <array>
#include <numeric>
#include <vector>

#include "dlavp/models/nvdla/datapath/elements.h"
#include "dlavp/models/nvdla/datapath/transfer.h"

namespace dlavp::datapath {
namespace {

constexpr std::uint32_t image_lanes = 4;

/// CDMA's converter, from an integer to any precision.
std::int64_t convert_fetched(const arch::Convolution& conv, std::int64_t value, std::int32_t offset) {
    const std::int64_t converted = convert(value, {offset, conv.converter.scale, conv.converter.shift});
    if (conv.precision == arch::Precision::fp16) return to_fp16(saturate(converted, 17)).bits;
    return saturate(converted, element_bits(conv.precision));
}

/// `raw` is a component of 8 or 16 bits.
std::int64_t convert_component(const arch::Convolution& conv, std::uint32_t channel, std::uint32_t raw) {
    const arch::Precision precision = pixel_layout(conv.image.format).precision;
    const std::int64_t as_signed = wrap(raw, element_bits(precision));
    if (!conv.convert_input || precision == arch::Precision::fp16) return as_signed;
    return convert_fetched(conv, conv.image.signed_pixels ? as_signed : raw,
                           conv.image.subtract_mean ? conv.image.mean[channel] : conv.converter.offset);
}

/// Components of 10 or 2 bits become the top bits of 16.
std::uint32_t wide_component(const std::uint8_t* pixel, arch::PixelComponent component) {
    const std::uint8_t* first = pixel + component.first_bit / 8;
    const unsigned skipped = component.first_bit % 8;
    const std::uint32_t bits = first[0] | (skipped + component.bits > 8 ? first[1] << 8 : 0);
    return (bits >> skipped) << (16 - component.bits) & 0xffff;
}

template <std::uint32_t bytes>
void convert_bytes(const std::array<std::uint16_t, 256>& table, const std::uint8_t* raw, std::size_t step,
                   std::size_t count, std::uint8_t* elements) {
    for (std::size_t i = 0; i < count; ++i)
        store_element(elements + i * image_lanes * bytes, bytes, table[raw[i * step]]);
}

void fetch_image(const arch::Config& config, Memory& memory, const arch::Convolution& conv, BufferedInput& input) {
    const arch::PixelLayout& layout = pixel_layout(conv.image.format);
    const std::size_t pixels = input.size.positions();
    std::array<std::vector<std::uint8_t>, 2> planes;
    for (std::uint32_t plane = 0; plane < planes.size(); ++plane) {
        planes[plane].resize(pixels * layout.plane_bytes[plane]);
        read_region(memory, image_region(config, conv, plane), planes[plane].data());
    }
    const std::uint32_t bytes = element_bytes(conv.precision);
    std::ranges::fill(input.bytes.span(), std::uint8_t{0});
    for (std::uint32_t channel = 0; channel < layout.channels; ++channel) {
        const arch::PixelComponent component = layout.components[channel];
        const std::uint8_t* pixel = planes[component.plane].data();
        const std::uint32_t pixel_bytes = layout.plane_bytes[component.plane];
        std::uint8_t* element = &input.bytes.span()[std::size_t{channel} * bytes];
        if (component.bits != 8) {
            for (std::size_t i = 0; i < pixels; ++i, pixel += pixel_bytes, element += image_lanes * bytes) {
                store_element(element, bytes, convert_component(conv, channel, wide_component(pixel, component)));
            }
            continue;
        }
        std::array<std::uint16_t, 256> of_byte{};
        for (std::uint32_t raw = 0; raw < of_byte.size(); ++raw) {
            of_byte[raw] = static_cast<std::uint16_t>(convert_component(conv, channel, raw));
        }
        const auto convert_all = bytes == 1 ? convert_bytes<1> : convert_bytes<2>;
        convert_all(of_byte, pixel + component.first_bit / 8, pixel_bytes, pixels, element);
    }
}

void fetch_features(const arch::Config& config, Memory& memory, const arch::Convolution& conv, BufferedInput& input) {
    const std::span<std::uint8_t> cubes = input.bytes.span();
    for (std::uint32_t batch = 0; batch < conv.batches; ++batch) {
        const arch::Region region = cube_region(config, conv.precision, conv.input, batch);
        read_region(memory, region, &cubes[batch * region.bytes()]);
    }
    if (!conv.convert_input || conv.precision == arch::Precision::fp16) return;
    const std::uint32_t bytes = element_bytes(conv.precision);
    const auto convert_all = [&](std::span<std::uint8_t> elements) {
        for (std::size_t i = 0; i < elements.size(); i += bytes) {
            std::uint8_t* element = &elements[i];
            store_element(element, bytes, convert_fetched(conv, load_element(element, bytes), conv.converter.offset));
        }
    };
    if (bytes != 1) return convert_all(cubes);
    std::array<std::uint8_t, 256> of_byte{};
    std::iota(of_byte.begin(), of_byte.end(), std::uint8_t{0});
    convert_all(of_byte);
    for (std::uint8_t& element : cubes) element = of_byte[element];
}

void allocate_packed(BufferedInput& input) {
    input.line_stride = std::size_t{input.size.width} * input.lanes * element_bytes(input.precision);
    input.surface_stride = input.line_stride * input.size.height;
    input.batch_stride = input.surface_stride * input.surfaces;
    input.bytes = AlignedBytes(input.batch_stride * input.batches);
    input.first = input.bytes.span().data();
}

/// Copies a line of one surface. The fixed-size pieces let the compiler use vectors.
template <typename Source, std::size_t piece>
void spread_line(const std::uint8_t* line, std::size_t width, std::size_t lanes, std::size_t channels,
                 std::int16_t* padded) {
    for (std::size_t lane = 0; lane < lanes; lane += piece) {
        for (std::size_t x = 0; x < width; ++x) {
            std::array<Source, piece> elements;
            std::array<std::int16_t, piece> converted;
            std::memcpy(elements.data(), line + (x * lanes + lane) * sizeof(Source), sizeof elements);
            std::copy(elements.begin(), elements.end(), converted.begin());
            std::memcpy(padded + x * channels + lane, converted.data(), sizeof converted);
        }
    }
}

/// Every position has a multiple of `image_lanes` channels, and filling so many at once is quicker.
void fill_padding(std::int16_t* first, const std::int16_t* end, std::int16_t value) {
    std::array<std::int16_t, image_lanes> piece;
    piece.fill(value);
    for (; first != end; first += piece.size()) std::memcpy(first, piece.data(), sizeof piece);
}

constexpr std::uint8_t plus_128(std::int64_t value) { return static_cast<std::uint8_t>(value ^ 0x80); }

void copy_plus_128(const std::uint8_t* from, std::size_t count, std::uint8_t* to) {
    constexpr std::size_t piece = 16;
    const auto copy_piece = [=](std::size_t first) {
        std::array<std::uint8_t, piece> bytes;
        std::memcpy(bytes.data(), from + first, piece);
        for (std::uint8_t& byte : bytes) byte = plus_128(byte);
        std::memcpy(to + first, bytes.data(), piece);
    };
    if (count < piece) {
        std::transform(from, from + count, to, plus_128);
        return;
    }
#pragma GCC unroll 4
    for (std::size_t first = 0; first < count - piece; first += piece) copy_piece(first);
    copy_piece(count - piece);
}

/// Where the input lies in its padded shape, and what surrounds it.
struct Frame {
    std::size_t left;
    std::size_t width;
    std::size_t top;
    std::size_t height;
    std::int16_t beside;
    std::int16_t above;

    Frame(const arch::Convolution& conv, const BufferedInput& input, const PaddedShape& shape)
        : left(std::min<std::size_t>(conv.padding.left, shape.width)),
          width(std::min<std::size_t>(input.size.width, shape.width - left)),
          top(std::min<std::size_t>(conv.padding.top, shape.height)),
          height(std::min<std::size_t>(input.size.height, shape.height - top)),
          beside(pad_value(conv, conv.from_image || conv.winograd)),
          above(pad_value(conv, conv.winograd)) {}

    static std::int16_t pad_value(const arch::Convolution& conv, bool by_fetch) {
        return static_cast<std::int16_t>(
            wrap(by_fetch ? conv.fetch_pad_value : conv.pad_value, element_bits(conv.precision)));
    }
};

}  // namespace

BufferedInput fetch_input(const arch::Config& config, Memory& memory, const arch::Convolution& conv,
                          bool may_stay_in_memory) {
    BufferedInput input{conv.input.size, conv.precision, conv.batches, conv.from_image};
    input.lanes = conv.from_image ? image_lanes : atom_channels(config, conv.precision);
    input.surfaces = arch::divide_up(input.size.channels, input.lanes);
    if (may_stay_in_memory && !conv.from_image && !conv.convert_input && conv.precision != arch::Precision::fp16) {
        input.first = memory.direct(conv.input.at, cube_region(config, conv.precision, conv.input).extent(), false);
        input.line_stride = conv.input.line_stride;
        input.surface_stride = conv.input.surface_stride;
        if (input.first) return input;
    }
    allocate_packed(input);
    if (conv.from_image) {
        fetch_image(config, memory, conv, input);
    } else {
        fetch_features(config, memory, conv, input);
    }
    if (conv.precision == arch::Precision::fp16) screen_floats(input.bytes.span(), conv.nan_to_zero, input.specials);
    return input;
}

BufferedInput extend_input(const arch::Config& config, Memory& memory, const arch::Convolution& conv,
                           const BufferedInput& before) {
    arch::Convolution rest = conv;
    rest.input = conv.fetched_input();
    rest.buffer.inherited_slices = 0;
    const BufferedInput fresh = fetch_input(config, memory, rest, false);
    BufferedInput input{conv.input.size, conv.precision, conv.batches, conv.from_image, fresh.lanes, fresh.surfaces};
    input.specials = fresh.specials;
    allocate_packed(input);
    const std::uint32_t inherited = conv.buffer.inherited_slices;
    std::uint8_t* next = input.bytes.span().data();
    for (std::uint32_t batch = 0; batch < conv.batches; ++batch) {
        for (std::uint32_t surface = 0; surface < input.surfaces; ++surface) {
            next = std::copy_n(before.line(batch, surface, before.size.height - inherited),
                               inherited * input.line_stride, next);
            next = std::copy_n(fresh.line(batch, surface, 0), fresh.surface_stride, next);
        }
    }
    return input;
}

PaddedShape padded_shape(const arch::Convolution& conv, const BufferedInput& input) {
    const auto reach = [&](std::size_t outputs, std::size_t stride, std::size_t kernel, std::size_t dilation) {
        if (conv.winograd) return (arch::align_up(outputs, 2) + 2) * stride;
        return (outputs - 1) * stride + (kernel - 1) * dilation + 1;
    };
    return {reach(conv.output.width, conv.stride.x, conv.weights.kernel.width, conv.dilation.x),
            reach(conv.output.height, conv.stride.y, conv.weights.kernel.height, conv.dilation.y),
            std::size_t{input.surfaces} * input.lanes};
}

void pad_input(const simd::KernelTable* simd, const arch::Convolution& conv, const BufferedInput& input,
               std::uint32_t batch, std::int16_t* padded) {
    const PaddedShape shape = padded_shape(conv, input);
    const Frame frame(conv, input, shape);
    const std::uint32_t bytes = element_bytes(conv.precision);
    fill_padding(padded, padded + shape.index(frame.top, 0), frame.above);
    fill_padding(padded + shape.index(frame.top + frame.height, 0), padded + shape.elements(), frame.above);
    for (std::size_t y = frame.top; y < frame.top + frame.height && frame.width != shape.width; ++y) {
        fill_padding(padded + shape.index(y, 0), padded + shape.index(y, frame.left), frame.beside);
        fill_padding(padded + shape.index(y, frame.left + frame.width), padded + shape.index(y + 1, 0), frame.beside);
    }
    if (frame.height == 0) return;
    std::int16_t* const inside = padded + shape.index(frame.top, frame.left);
    if (simd != nullptr && bytes == 1 && !input.image) {
        return simd->widen_atoms({input.line(batch, 0, 0), input.lanes, input.surfaces, input.surface_stride,
                                  input.line_stride, frame.width, frame.height, inside, shape.index(1, 0)});
    }
    const auto spread = bytes == 2 ? spread_line<std::int16_t, image_lanes> : spread_line<std::int8_t, image_lanes>;
    for (std::size_t y = 0; y < frame.height; ++y) {
        for (std::size_t surface = 0; surface < input.surfaces; ++surface) {
            spread(input.line(batch, surface, y), frame.width, input.lanes, shape.channels,
                   inside + shape.index(y, 0) + surface * input.lanes);
        }
    }
}

void pad_surfaces(const arch::Convolution& conv, const BufferedInput& input, std::uint32_t batch,
                  std::uint8_t* padded) {
    PaddedShape shape = padded_shape(conv, input);
    shape.channels = input.lanes;
    const Frame frame(conv, input, shape);
    const bool whole_lines = frame.width * input.lanes == input.line_stride && frame.width == shape.width;
    if (frame.width != shape.width || frame.height != shape.height) {
        std::memset(padded, plus_128(frame.beside), shape.elements() * input.surfaces);
    }
    for (std::size_t surface = 0; surface < input.surfaces; ++surface) {
        if (frame.above != frame.beside) {
            std::fill(padded, padded + shape.index(frame.top, 0), plus_128(frame.above));
            std::fill(padded + shape.index(frame.top + frame.height, 0), padded + shape.elements(),
                      plus_128(frame.above));
        }
        const std::size_t lines = whole_lines ? frame.height : 1;
        for (std::size_t y = 0; y < frame.height; y += lines) {
            copy_plus_128(input.line(batch, surface, y), lines * frame.width * input.lanes,
                          padded + shape.index(frame.top + y, frame.left));
        }
        padded += shape.elements();
    }
}

}  // namespace dlavp::datapath
