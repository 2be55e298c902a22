#pragma once

#include <cstdint>
#include <vector>

#include "dlavp/compiler/quantise/lower/lower.h"

// Setting up SDP's stages, in either precision.
namespace dlavp::compiler {

/// One operand, for a register, or one for each channel, for the stage's stream.
struct Operands {
    std::vector<std::int16_t> values{};
    bool by_channel = false;
    int shift = 0;
};

/// A stage's ALU must be set before its multiplier.
void set_alu(program::Stage& stage, arch::AluOp op, const Operands& operands);
void set_multiplier(program::Stage& stage, const Operands& operands);

/// Combines with the layer's last input. `shift` applies to an ALU's operand.
void set_combination(program::Stage& stage, const LayerContext& context, const net::Sdp& sdp, int shift);

void set_relu(program::SdpLayer& layer);
void set_table(program::SdpLayer& layer, const arch::Lut& lut);

/// All but the constant weights and the pad value.
program::Convolution convolution_frame(const LayerContext& context, const net::Convolution& convolution);

inline double scale_at(const net::Sdp& sdp, std::size_t channel) { return sdp.scale.empty() ? 1 : sdp.scale[channel]; }
inline double bias_at(const net::Sdp& sdp, std::size_t channel) { return sdp.bias.empty() ? 0 : sdp.bias[channel]; }

}  // namespace dlavp::compiler
