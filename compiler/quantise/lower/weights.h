#pragma once

#include <vector>

#include "dlavp/compiler/quantise/lower/lower.h"

namespace dlavp::compiler {

/// factor * value + addend, for each channel.
struct ChannelLine {
    double factor = 1;
    double addend = 0;
};

/// Rounds a convolution's weights to int8. `lines` come in as what is to be applied to the real convolution, and go
/// out as what is to be applied to the accumulator instead. Their factors then fit 16-bit operands with one shift
/// exactly, none is so small that its addend would cost the others their precision, and the addends make up for the
/// input's zero point and for the mean error of the rounding. `refined_addends` have a second operand, for what the
/// first loses.
Bytes quantise_weights(const LayerContext& context, const net::Convolution& convolution, bool refined_addends,
                       std::vector<ChannelLine>& lines);

}  // namespace dlavp::compiler
