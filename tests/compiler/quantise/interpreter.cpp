#include "interpreter.h"

#include <bit>
#include <cstring>

#include "dlavp/compiler/ir/network/evaluate.h"
#include "dlavp/compiler/quantise/lower/numbers.h"
#include "dlavp/compiler/reference/reference.h"
#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/models/nvdla/datapath/datapath.h"
#include "dlavp/models/nvdla/datapath/sdp/element.h"

namespace dlavp::compiler {
namespace {

using Codes = std::vector<std::int16_t>;

struct FlatMemory final : datapath::Memory {
    Bytes bytes = Bytes(1 << 18);

    std::uint8_t* direct(arch::Location at, std::uint64_t, bool) override { return &bytes.at(at.address); }
    void read(arch::Location at, std::span<std::uint8_t> to) override {
        std::memcpy(to.data(), &bytes.at(at.address), to.size());
    }
    void write(arch::Location at, std::span<const std::uint8_t> from) override {
        std::memcpy(&bytes.at(at.address), from.data(), from.size());
    }
};

class Interpreter {
public:
    explicit Interpreter(const program::Program& program)
        : program_(program), int8_(program.precision == arch::Precision::int8) {
        for (const program::Tensor& tensor : program.tensors) {
            roots_.push_back(tensor.constant ? codes_of(*tensor.constant)
                                             : Codes(tensor.size.positions() * tensor.size.channels));
        }
    }

    void set(net::TensorId id, const Tensor& values) {
        const program::Tensor& tensor = program_.tensors[id];
        for (std::size_t i = 0; i < values.values.size(); ++i) {
            element(id, i) =
                int8_ ? to_int8(values.values[i] / tensor.scale + tensor.zero_point) : to_half(values.values[i]);
        }
    }

    Tensor get(net::TensorId id) {
        Tensor values = numbers(id, program_.tensors[id].zero_point);
        for (float& value : values.values) value *= program_.tensors[id].scale;
        return values;
    }

    void run(const program::QuantisedLayer& layer) {
        if (const auto* sdp = std::get_if<program::SdpLayer>(&layer.operation)) return run_sdp(layer, *sdp);
        arch::Job job{.pipeline = arch::Pipeline::pdp};
        FlatMemory memory;
        const arch::Cube in = arch::packed_cube(arch::nv_full, program_.precision, size(layer.inputs[0]));
        const arch::Cube out =
            arch::packed_cube(arch::nv_full, program_.precision, size(layer.output), {.address = 1 << 17});
        const auto aim = [&](auto& descriptor) {
            descriptor.precision = program_.precision;
            descriptor.input = in;
            descriptor.output = out;
        };
        if (const auto* pool = std::get_if<program::PoolLayer>(&layer.operation)) {
            aim(job.pdp = pool->pdp);
        } else {
            job.pipeline = arch::Pipeline::cdp;
            aim(job.cdp = *std::get<program::CdpLayer>(layer.operation).cdp);
        }
        const std::size_t width = arch::element_bytes(program_.precision);
        for (std::size_t i = 0; i < count(layer.inputs[0]); ++i)
            std::memcpy(locate(memory, in, i), &element(layer.inputs[0], i), width);
        datapath::Datapath(arch::nv_full, memory).run(job);
        for (std::size_t i = 0; i < count(layer.output); ++i) {
            element(layer.output, i) = codes_of({locate(memory, out, i), width})[0];
        }
    }

private:
    const arch::Size& size(net::TensorId id) const { return program_.tensors[id].size; }
    std::size_t count(net::TensorId id) const { return size(id).positions() * size(id).channels; }
    float number(std::int16_t code) const { return int8_ ? code : from_half(code); }

    Codes codes_of(std::span<const std::uint8_t> bytes) const {
        Codes codes(bytes.size() / (int8_ ? 1 : 2));
        for (std::size_t i = 0; i < codes.size(); ++i) {
            codes[i] = int8_ ? static_cast<std::int8_t>(bytes[i]) : bytes[2 * i] | bytes[2 * i + 1] << 8;
        }
        return codes;
    }

    std::int16_t& element(net::TensorId id, std::size_t index) {
        const net::Placement& at = program_.tensors[id].placement;
        const std::size_t position = index % size(id).positions();
        return roots_[at.root].at((at.channel + index / size(id).positions()) * size(at.root).positions() +
                                  at.position + position / size(id).width * at.pitch + position % size(id).width);
    }

    std::uint8_t* locate(FlatMemory& memory, const arch::Cube& cube, std::size_t index) const {
        const std::size_t position = index % cube.size.positions();
        return &memory.bytes.at(cube.at.address + arch::feature_offset(arch::nv_full, program_.precision, cube,
                                                                       index / cube.size.positions(),
                                                                       position / cube.size.width,
                                                                       position % cube.size.width));
    }

    Tensor numbers(net::TensorId id, int less) {
        Tensor values{net::shape_of(size(id))};
        for (std::size_t i = 0; i < count(id); ++i) values.values.push_back(number(element(id, i)) - less);
        return values;
    }

    Tensor accumulators(const program::QuantisedLayer& layer, const program::Convolution& conv) {
        const auto whole = [](std::uint32_t x) { return static_cast<std::int32_t>(x); };
        const Tensor input = numbers(layer.inputs[0], 0);
        Tensor weights{{size(layer.output).channels, input.shape[1] / conv.groups, conv.kernel.y, conv.kernel.x}};
        if (conv.weight_tensor) {
            weights = net::from_cube(numbers(*conv.weight_tensor, 0), {weights.shape, 1}, size(*conv.weight_tensor));
        } else {
            for (const std::int16_t code : codes_of(*conv.weights)) weights.values.push_back(number(code));
        }
        const arch::Size& in = size(layer.inputs[0]);
        const arch::Padding& pads = conv.padding;
        const Attributes padding{.alpha = number(conv.pad_value),
                                 .shape = {4,
                                           {1, whole(in.channels), whole(in.height + pads.top + pads.bottom),
                                            whole(in.width + pads.left + pads.right)}},
                                 .start = {0, 0, whole(pads.top), whole(pads.left)}};
        const Tensor padded = evaluate(Opcode::pad, padding, {&input});
        return evaluate(Opcode::conv,
                        {.window = {.kernel = {whole(conv.kernel.y), whole(conv.kernel.x), 1},
                                    .stride = {whole(conv.stride.y), whole(conv.stride.x), 1}},
                         .groups = whole(conv.groups)},
                        {&padded, &weights});
    }

    datapath::StreamedOperands streamed(const program::Stage& stage, std::size_t channel, std::size_t index) {
        if (stage.tensor) {
            const std::int16_t code = element(*stage.tensor, stage.setup.stream.per_element ? index : channel);
            return {code, code};
        }
        if (!stage.setup.stream.enabled) return {};
        if (stage.setup.stream.use != arch::OperandUse::both)
            return {stage.operands.at(channel), stage.operands.at(channel)};
        return {.alu = stage.operands.at(2 * channel), .mul = stage.operands.at(2 * channel + 1)};
    }

    void run_sdp(const program::QuantisedLayer& layer, const program::SdpLayer& lowered) {
        const Tensor values =
            lowered.convolution ? accumulators(layer, *lowered.convolution) : numbers(layer.inputs[0], 0);
        const arch::Sdp sdp{.precision = program_.precision,
                            .output_precision = program_.precision,
                            .bs = lowered.bs.setup,
                            .bn = lowered.bn.setup,
                            .ew = lowered.ew.setup,
                            .lut = lowered.lut ? *lowered.lut : arch::Lut{},
                            .converter = lowered.converter};
        datapath::EngineCounts counts;
        for (std::size_t i = 0; i < count(layer.output); ++i) {
            const std::size_t c = i / size(layer.output).positions();
            const float value = values.values.at(i);
            element(layer.output, i) = datapath::sdp_element(
                sdp, int8_ ? static_cast<std::int32_t>(value) : std::bit_cast<std::int32_t>(value),
                {streamed(lowered.bs, c, i), streamed(lowered.bn, c, i), streamed(lowered.ew, c, i)}, counts);
        }
    }

    const program::Program& program_;
    bool int8_ = true;
    std::vector<Codes> roots_;
};

}  // namespace

std::vector<Tensor> interpret(const program::Program& program, const std::vector<Tensor>& inputs) {
    Interpreter interpreter(program);
    for (std::size_t i = 0; i < inputs.size(); ++i) interpreter.set(program.inputs[i].tensor, inputs[i]);
    for (const program::QuantisedLayer& layer : program.layers) interpreter.run(layer);
    std::vector<Tensor> outputs;
    outputs.reserve(program.outputs.size());
    for (const program::Port& port : program.outputs) outputs.push_back(interpreter.get(port.tensor));
    return outputs;
}

}  // namespace dlavp::compiler
