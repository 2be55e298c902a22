#include "dlavp/compiler/quantise/lower/stages.h"

namespace dlavp::compiler {
namespace {

arch::SdpUnit unit_of(const Operands& operands) {
    return {.enabled = true,
            .from_memory = operands.by_channel,
            .value = operands.by_channel ? 0 : operands.values[0],
            .shift = static_cast<std::uint32_t>(operands.shift)};
}

}  // namespace

void set_alu(program::Stage& stage, arch::AluOp op, const Operands& operands) {
    stage.setup.enabled = true;
    stage.setup.alu_op = op;
    stage.setup.alu = unit_of(operands);
    if (!operands.by_channel) return;
    stage.setup.stream = {.enabled = true, .use = arch::OperandUse::alu};
    stage.operands = operands.values;
}

void set_multiplier(program::Stage& stage, const Operands& operands) {
    stage.setup.enabled = true;
    stage.setup.mul = unit_of(operands);
    if (!operands.by_channel) return;
    const bool both = stage.setup.stream.enabled;
    stage.setup.stream = {.enabled = true, .use = both ? arch::OperandUse::both : arch::OperandUse::mul};
    std::vector<std::int16_t> stream;
    for (std::size_t c = 0; c < operands.values.size(); ++c) {
        if (both) stream.push_back(stage.operands[c]);
        stream.push_back(operands.values[c]);
    }
    stage.operands = std::move(stream);
}

void set_combination(program::Stage& stage, const LayerContext& context, const net::Sdp& sdp, int shift) {
    const bool multiplies = sdp.combine == net::Combine::multiply;
    stage.tensor = context.layer.inputs.back();
    stage.setup.enabled = true;
    stage.setup.stream = {.enabled = true,
                          .use = multiplies ? arch::OperandUse::mul : arch::OperandUse::alu,
                          .operand_bytes = arch::element_bytes(context.precision),
                          .per_element = !sdp.operand_per_channel};
    if (multiplies) {
        stage.setup.mul = {.enabled = true, .from_memory = true};
        return;
    }
    stage.setup.alu = {.enabled = true, .from_memory = true, .shift = static_cast<std::uint32_t>(shift)};
    if (sdp.combine == net::Combine::min) stage.setup.alu_op = arch::AluOp::min;
    if (sdp.combine == net::Combine::max) stage.setup.alu_op = arch::AluOp::max;
}

void set_relu(program::SdpLayer& layer) {
    arch::SdpStage& last = layer.bn.setup.enabled ? layer.bn.setup : layer.bs.setup;
    last.enabled = true;
    last.relu = true;
}

void set_table(program::SdpLayer& layer, const arch::Lut& lut) {
    layer.ew.setup.enabled = true;
    layer.ew.setup.use_lut = true;
    layer.lut = std::make_shared<const arch::Lut>(lut);
}

program::Convolution convolution_frame(const LayerContext& context, const net::Convolution& convolution) {
    program::Convolution frame{.kernel = convolution.kernel,
                               .stride = convolution.stride,
                               .dilation = convolution.dilation,
                               .padding = convolution.padding,
                               .groups = convolution.groups};
    if (!convolution.weights) frame.weight_tensor = context.layer.inputs[1];
    if (convolution.weights) frame.pruning = program::pruning_of(convolution.weights->values, context.channels());
    return frame;
}

}  // namespace dlavp::compiler
