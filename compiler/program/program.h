#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "dlavp/compiler/graph/graph.h"
#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/support/files.h"

// A network in the hardware's arithmetic, with every rounding point fixed, but not yet split or placed. Whatever the
// scheduler does with it, the bytes stay the same. Which layers, stages and operands there are must not depend on
// calibration; only their constants may.
namespace dlavp::compiler::program {

/// An index into `Program::tensors`.
using TensorId = std::uint32_t;

/// Where element (c, y, x) of a cube lies in the model's row-major tensor: at c * channel + y * line + x * column.
struct ElementStrides {
    std::uint32_t channel = 1;
    std::uint32_t line = 1;
    std::uint32_t column = 1;

    bool operator==(const ElementStrides&) const = default;
};

struct Tensor {
    std::string name{};
    /// Dense row-major floats, which only host layers and ports may use. Otherwise a cube in the program's precision.
    bool floats = false;
    Shape shape{};  ///< as the model sees it
    arch::Size size{};
    ElementStrides strides{};
    /// real = (code - zero_point) * scale. In fp16 the zero point is 0.
    float scale = 1;
    std::int32_t zero_point = 0;
    /// If not empty, channel c has the scale `scale * channel_scales[c]`. Ports and host layers need it empty.
    std::vector<float> channel_scales{};
    /// The content of a constant, which no layer writes: floats, or else codes in the order channel, line, column.
    std::shared_ptr<const Bytes> constant{};
};

/// One of SDP's stages. Of `setup.stream`, only `enabled`, `use`, `operand_bytes` and `per_element` are given.
struct Stage {
    arch::SdpStage setup{};
    /// Constant operands, by channel or in the order channel, line, column. With OperandUse::both there are two for
    /// each, the ALU's first.
    std::vector<std::int16_t> operands{};
    /// Run-time operands instead: a tensor of the output's size, or of one position if they are per channel.
    std::optional<TensorId> tensor{};
};

struct Convolution {
    arch::Pair kernel{};
    arch::Pair stride{};
    arch::Pair dilation{};
    arch::Padding padding{};
    std::uint32_t groups = 1;
    std::int16_t pad_value = 0;
    std::uint32_t clip_shift = 0;
    /// In the order kernel, channel of its group, line, column; one byte each in int8, two in fp16.
    std::shared_ptr<const Bytes> weights{};
    /// Run-time weights instead, of a 1 x 1 kernel and one group: a tensor with a position for each kernel.
    std::optional<TensorId> weight_tensor{};
};

/// SDP, fed by a convolution of `inputs[0]` or by that tensor itself.
struct SdpLayer {
    std::optional<Convolution> convolution{};
    Stage bs{};
    Stage bn{};
    Stage ew{};
    std::shared_ptr<const arch::Lut> lut{};  ///< if `ew.setup.use_lut`
    arch::Converter converter{};
};

/// The descriptor's precision, cubes and strips are left to the scheduler. The output's size decides how much of the
/// right and bottom padding is used.
struct PoolLayer {
    arch::Pdp pdp{};
};

/// The descriptor's precision and cubes are left to the scheduler.
struct CdpLayer {
    std::shared_ptr<const arch::Cdp> cdp{};
};

enum class Axis : std::uint8_t { channels, height, width };

// The three layout layers move codes and never change them, so their tensors share one scale. They take any sizes and
// offsets; the scheduler turns them into addresses where it can, and into exact copies where it cannot.

struct ConcatLayer {
    Axis axis = Axis::channels;
};

/// Output (c, y, x) is input (channel + c, line + y * step.y, column + x * step.x).
struct SliceLayer {
    std::uint32_t channel = 0;
    std::uint32_t line = 0;
    std::uint32_t column = 0;
    arch::Pair step{};
};

/// The same channels and the same positions in row-major order, with another width and height.
struct ReshapeLayer {};

/// A float operator in firmware, which converts the cubes among its inputs and output.
struct HostLayer {
    Opcode opcode = Opcode::identity;
    Attributes attributes{};
};

using Operation = std::variant<SdpLayer, PoolLayer, CdpLayer, ConcatLayer, SliceLayer, ReshapeLayer, HostLayer>;

struct Layer {
    std::string name{};
    std::vector<std::string> nodes{};  ///< the ONNX nodes behind it
    Operation operation{};
    std::vector<TensorId> inputs{};  ///< without the tensors that a stage or a convolution names
    TensorId output = 0;
};

/// As compiler::Port.
struct Port {
    std::string name{};
    TensorId tensor = 0;
    float scale = 1;
    std::int32_t zero_point = 0;
    bool coded = false;
};

/// Layers are in topological order, and each tensor is written once.
struct Program {
    std::string name{};  ///< the file that it came from, for messages
    arch::Precision precision = arch::Precision::int8;
    std::vector<Tensor> tensors{};
    std::vector<Layer> layers{};
    std::vector<Port> inputs{};
    std::vector<Port> outputs{};
};

/// Every tensor that a layer reads: its inputs, run-time operands and run-time weights.
std::vector<TensorId> tensors_read(const Layer& layer);

/// One line for each port and layer.
std::string to_string(const Program& program);

}  // namespace dlavp::compiler::program
