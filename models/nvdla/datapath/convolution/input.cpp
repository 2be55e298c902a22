#include "dlavp/models/nvdla/datapath/convolution/input.h"

#include <array>
#include <type_traits>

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

void fetch_image(const arch::Config& config, Memory& memory, const arch::Convolution& conv, BufferedInput& input) {
    const arch::PixelLayout& layout = pixel_layout(conv.image.format);
    const std::size_t pixels = input.size.positions();
    std::array<std::vector<std::uint8_t>, 2> planes;
    for (std::uint32_t plane = 0; plane < planes.size(); ++plane) {
        planes[plane].resize(pixels * layout.plane_bytes[plane]);
        read_region(memory, image_region(config, conv, plane), planes[plane].data());
    }
    const std::uint32_t bytes = element_bytes(conv.precision);
    for (std::uint32_t channel = 0; channel < layout.channels; ++channel) {
        const arch::PixelComponent component = layout.components[channel];
        const std::uint8_t* pixel = planes[component.plane].data();
        const std::uint32_t pixel_bytes = layout.plane_bytes[component.plane];
        std::array<std::int64_t, 256> of_byte{};
        for (std::uint32_t raw = 0; raw < of_byte.size(); ++raw) of_byte[raw] = convert_component(conv, channel, raw);
        std::uint8_t* element = &input.bytes[channel * bytes];
        for (std::size_t i = 0; i < pixels; ++i, pixel += pixel_bytes, element += image_lanes * bytes) {
            store_element(element, bytes,
                          component.bits == 8 ? of_byte[pixel[component.first_bit / 8]]
                                              : convert_component(conv, channel, wide_component(pixel, component)));
        }
    }
}

void fetch_features(const arch::Config& config, Memory& memory, const arch::Convolution& conv, BufferedInput& input) {
    for (std::uint32_t batch = 0; batch < conv.batches; ++batch) {
        const arch::Region region = cube_region(config, conv.precision, conv.input, batch);
        read_region(memory, region, &input.bytes[batch * region.bytes()]);
    }
    if (!conv.convert_input || conv.precision == arch::Precision::fp16) return;
    const std::uint32_t bytes = element_bytes(conv.precision);
    for (std::size_t i = 0; i < input.bytes.size(); i += bytes) {
        std::uint8_t* element = &input.bytes[i];
        store_element(element, bytes, convert_fetched(conv, load_element(element, bytes), conv.converter.offset));
    }
}

template <typename T>
T padded_element(std::int64_t value) {
    return static_cast<T>(std::is_signed_v<T> ? value : value + 128);
}

/// Copies a line of one surface. The fixed-size pieces let the compiler use vectors.
template <typename Source, std::size_t piece, typename T>
void spread_line(const std::uint8_t* line, std::size_t width, std::size_t lanes, std::size_t channels, T* padded) {
    for (std::size_t lane = 0; lane < lanes; lane += piece) {
        for (std::size_t x = 0; x < width; ++x) {
            std::array<Source, piece> elements;
            std::array<T, piece> converted;
            std::memcpy(elements.data(), line + (x * lanes + lane) * sizeof(Source), sizeof elements);
            for (std::size_t i = 0; i < piece; ++i) converted[i] = padded_element<T>(elements[i]);
            std::memcpy(padded + x * channels + lane, converted.data(), sizeof converted);
        }
    }
}

template <typename T>
void pad_batch(const arch::Convolution& conv, const BufferedInput& input, std::uint32_t batch, T* padded) {
    const PaddedShape shape = padded_shape(conv, input);
    const unsigned bits = element_bits(conv.precision);
    const T beside =
        padded_element<T>(wrap(conv.from_image || conv.winograd ? conv.fetch_pad_value : conv.pad_value, bits));
    const T above = padded_element<T>(wrap(conv.winograd ? conv.fetch_pad_value : conv.pad_value, bits));
    const auto spread = bits == 16    ? spread_line<std::int16_t, image_lanes, T>
                        : input.image ? spread_line<std::int8_t, image_lanes, T>
                                      : spread_line<std::int8_t, 8, T>;
    const std::size_t left = std::min<std::size_t>(conv.padding.left, shape.width);
    const std::size_t width = std::min<std::size_t>(input.size.width, shape.width - left);
    const std::size_t line_bytes = std::size_t{input.size.width} * input.lanes * bits / 8;

    for (std::size_t y = 0; y < shape.height; ++y) {
        T* row = padded + shape.index(y, 0);
        if (y < conv.padding.top || y - conv.padding.top >= input.size.height) {
            std::fill(row, row + shape.index(1, 0), above);
            continue;
        }
        std::fill(row, row + shape.index(0, left), beside);
        std::fill(row + shape.index(0, left + width), row + shape.index(1, 0), beside);
        for (std::size_t surface = 0; surface < input.surfaces; ++surface) {
            const std::size_t line = (batch * input.surfaces + surface) * input.size.height + y - conv.padding.top;
            spread(&input.bytes[line * line_bytes], width, input.lanes, shape.channels,
                   row + shape.index(0, left) + surface * input.lanes);
        }
    }
}

}  // namespace

BufferedInput fetch_input(const arch::Config& config, Memory& memory, const arch::Convolution& conv) {
    BufferedInput input{conv.input.size, conv.precision, conv.batches, conv.from_image};
    input.lanes = conv.from_image ? image_lanes : atom_channels(config, conv.precision);
    input.surfaces = arch::divide_up(input.size.channels, input.lanes);
    input.bytes.resize(input.size.positions() * input.surfaces * input.lanes * conv.batches *
                       element_bytes(conv.precision));
    if (conv.from_image) {
        fetch_image(config, memory, conv, input);
    } else {
        fetch_features(config, memory, conv, input);
    }
    if (conv.precision == arch::Precision::fp16) screen_floats(input.bytes, conv.nan_to_zero, input.specials);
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

void pad_input(const arch::Convolution& conv, const BufferedInput& input, std::uint32_t batch, std::int16_t* padded) {
    pad_batch(conv, input, batch, padded);
}

void pad_input(const arch::Convolution& conv, const BufferedInput& input, std::uint32_t batch, std::uint8_t* padded) {
    pad_batch(conv, input, batch, padded);
}

}  // namespace dlavp::datapath
