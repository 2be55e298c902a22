#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "dlavp/models/nvdla/arch/operation/convolution.h"
#include "dlavp/models/nvdla/datapath/context.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::datapath {

/// A layer's input after CDMA's converter: a packed cube for each batch. An image is one surface of four channels.
struct BufferedInput {
    arch::Size size{};
    arch::Precision precision = arch::Precision::int8;
    std::uint32_t batches = 1;
    bool image = false;
    std::uint32_t lanes = 1;  ///< channels in a surface
    std::uint32_t surfaces = 1;
    std::vector<std::uint8_t> bytes{};
    SpecialCounts specials{};

    bool suits(const arch::Convolution& conv) const {
        return size == conv.input.size && precision == conv.precision && batches == conv.batches &&
               image == conv.from_image;
    }
};

BufferedInput fetch_input(const arch::Config& config, Memory& memory, const arch::Convolution& conv);

/// The shape of the input with the padding that the kernels reach, stored position by position with all its channels.
struct PaddedShape {
    std::size_t width = 0;
    std::size_t height = 0;
    std::size_t channels = 0;

    std::size_t elements() const { return width * height * channels; }
    std::size_t index(std::size_t y, std::size_t x) const { return (y * width + x) * channels; }
};

PaddedShape padded_shape(const arch::Convolution& conv, const BufferedInput& input);

/// One batch in that shape.
void pad_input(const arch::Convolution& conv, const BufferedInput& input, std::uint32_t batch, std::int16_t* padded);
/// The same for int8 only, with 128 added to every element.
void pad_input(const arch::Convolution& conv, const BufferedInput& input, std::uint32_t batch, std::uint8_t* padded);

}  // namespace dlavp::datapath
