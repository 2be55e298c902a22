#pragma once

#include <cstdint>
#include <span>

#include "dlavp/models/nvdla/arch/operation/convolution.h"
#include "dlavp/models/nvdla/datapath/context.h"
#include "dlavp/models/nvdla/datapath/statistics.h"

namespace dlavp::datapath {

/// A layer's input after CDMA's converter: a cube for each batch. An image is one surface of four channels.
struct BufferedInput {
    arch::Size size{};
    arch::Precision precision = arch::Precision::int8;
    std::uint32_t batches = 1;
    bool image = false;
    std::uint32_t lanes = 1;  ///< A surface has so many channels.
    std::uint32_t surfaces = 1;
    /// In `bytes`, or still in memory.
    const std::uint8_t* first = nullptr;
    std::size_t line_stride = 0;
    std::size_t surface_stride = 0;
    std::size_t batch_stride = 0;
    AlignedBytes bytes{};
    SpecialCounts specials{};

    const std::uint8_t* line(std::size_t batch, std::size_t surface, std::size_t y) const {
        return first + batch * batch_stride + surface * surface_stride + y * line_stride;
    }
    bool suits(const arch::Convolution& conv) const {
        return size == conv.input.size && precision == conv.precision && batches == conv.batches &&
               image == conv.from_image;
    }
};

/// It may stay in memory if it is used once, before anything is written.
BufferedInput fetch_input(const arch::Config& config, Memory& memory, const arch::Convolution& conv,
                          bool may_stay_in_memory);

/// The input of a layer that inherits slices: the last ones of `before`, and then those that CDMA fetches.
BufferedInput extend_input(const arch::Config& config, Memory& memory, const arch::Convolution& conv,
                           const BufferedInput& before);

/// The shape of the input with the padding that the kernels reach, stored position by position with all its channels.
struct PaddedShape {
    std::size_t width = 0;
    std::size_t height = 0;
    std::size_t channels = 0;

    std::size_t elements() const { return width * height * channels; }
    std::size_t index(std::size_t y, std::size_t x) const { return (y * width + x) * channels; }
};

PaddedShape padded_shape(const arch::Convolution& conv, const BufferedInput& input);

/// One batch in that shape. `simd` may be null.
void pad_input(const simd::KernelTable* simd, const arch::Convolution& conv, const BufferedInput& input,
               std::uint32_t batch, std::int16_t* padded);
/// For int8 only: each surface in turn, in that shape but with its own channels, and with 128 added to every element.
void pad_surfaces(const arch::Convolution& conv, const BufferedInput& input, std::uint32_t batch, std::uint8_t* padded);

}  // namespace dlavp::datapath
