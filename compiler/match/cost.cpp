#include "dlavp/compiler/match/cost.h"

#include <algorithm>

#include "dlavp/compiler/ir/graph/call.h"
#include "dlavp/compiler/match/lowering/rubik.h"

namespace dlavp::compiler::matching {
namespace {

/// Programming a layer, and filling and draining its pipeline.
constexpr double cycles_per_layer = 300;
/// Free, but of two equal ways the simpler wins.
constexpr double cycles_per_view = 1;
/// The accelerator falls idle around each host operator.
constexpr double cycles_per_host_call = 5000;
/// Between feature data and floats, in software.
constexpr double cycles_per_conversion = 200;

/// Positions times channels, in whole atoms.
double lanes_in(const Target& target, const arch::Size& size) {
    return static_cast<double>(size.positions()) * net::whole_atoms(size.channels, target.channel_atom());
}

double transfer_cycles(const Target& target, double elements) {
    return elements * arch::element_bytes(target.precision) / target.config.bus_bytes();
}

double convolution_cycles(const Target& target, const net::Convolution& conv, const arch::Size& input,
                          const arch::Size& output) {
    const arch::Config& config = target.config;
    // Each atom of kernels reads the channels of all the groups that it spans.
    const std::uint32_t group_kernels = output.channels / conv.groups;
    const std::uint32_t groups_at_once = std::clamp(target.channel_atom() / group_kernels, 1U, conv.groups);
    const std::uint32_t depth = input.channels / conv.groups * groups_at_once;
    const double taps = static_cast<double>(conv.kernel.x) * conv.kernel.y;
    const auto passes =
        static_cast<double>(ceil_div(depth, config.atomic_c) * ceil_div(output.channels, config.atomic_k));
    const double weights = taps * depth * output.channels;
    const double repacking = conv.weights ? 0 : cycles_per_layer + weights / config.sdp_throughput;
    return repacking +
           std::max(static_cast<double>(output.positions()) * taps * passes * arch::element_bytes(target.precision),
                    transfer_cycles(target, weights + lanes_in(target, input)));
}

/// RUBIK moves a beat a cycle. It repeats one surface in each hardware layer.
double rubik_cycles(const Target& target, const net::Rubik& rubik, const arch::Size& output) {
    const bool repeats = rubik.mode == net::Rubik::Mode::repeat;
    const auto layers = static_cast<double>(repeats ? ceil_div(output.channels, target.channel_atom()) : 1);
    return layers * cycles_per_layer + transfer_cycles(target, 2 * lanes_in(target, output));
}

double layer_cycles(const Target& target, const net::Operation& operation, const arch::Size& input,
                    const arch::Size& output) {
    if (net::is_layout(operation)) return cycles_per_view;
    if (const auto* rubik = std::get_if<net::Rubik>(&operation)) return rubik_cycles(target, *rubik, output);
    const arch::Config& config = target.config;
    const double elements = lanes_in(target, input);
    if (std::holds_alternative<net::Pool>(operation)) return cycles_per_layer + elements / config.pdp_throughput;
    const auto* sdp = std::get_if<net::Sdp>(&operation);
    // Loading a table takes about as long as programming two layers.
    if (sdp == nullptr) return 3 * cycles_per_layer + elements / config.cdp_throughput;
    const bool has_table = sdp->activation.table.has_value();
    double cycles = lanes_in(target, output) / (has_table ? config.sdp_ew_throughput : config.sdp_throughput);
    if (sdp->convolution) cycles = std::max(cycles, convolution_cycles(target, *sdp->convolution, input, output));
    if (sdp->combine != net::Combine::none) cycles += transfer_cycles(target, lanes_in(target, output));
    return (has_table ? 3 : 1) * cycles_per_layer + cycles;
}

double host_cycles(Opcode opcode, const Attributes& attributes, const std::vector<Shape>& inputs) {
    return cycles_per_host_call + static_cast<double>(host_instructions(opcode, attributes, inputs));
}

double conversion_cycles(const Shape& shape) {
    return cycles_per_conversion * static_cast<double>(element_count(shape));
}

/// PDP's output has its input's scale. An average of many values of either sign would use little of that range, and so
/// would that of a wide layer, whose channels each fire in few places. A quantised model says itself how its averages
/// are rounded: once, and often to a finer grid.
bool average_is_precise(const Terms& terms, const net::Pool& pool, ClassId source) {
    constexpr std::uint32_t most_signed_taps = 4;
    constexpr std::uint32_t most_sparse_taps = 16;
    constexpr std::uint32_t sparse_channels = 256;
    const std::uint32_t taps = pool.kernel.x * pool.kernel.y;
    const Facts& input = terms.facts(source);
    if (terms.target().precision == arch::Precision::fp16) return true;
    if (input.grid) return false;
    const bool is_sparse = terms.size(source).channels >= sparse_channels;
    return taps <= most_signed_taps || (input.non_negative && (!is_sparse || taps <= most_sparse_taps));
}

/// The parts of a Concat share a scale, so those of a quantised model that do not must be copied.
bool joins_other_grids(const Terms& terms, NodeId id) {
    if (terms.term(id).get<net::Concat>() == nullptr || terms.facts(id).grid) return false;
    return std::ranges::any_of(terms.operands(id), [&](ClassId part) { return terms.facts(part).grid.has_value(); });
}

}  // namespace

program::ConvolutionShape convolution_shape(const net::Convolution& convolution, const arch::Size& input,
                                            const arch::Size& output) {
    return {.input = input,
            .kernels = output.channels,
            .groups = convolution.groups,
            .kernel = convolution.kernel,
            .stride = convolution.stride,
            .dilation = convolution.dilation,
            .padding = convolution.padding};
}

bool can_run(const Terms& terms, NodeId layer) {
    const ClassId input = terms.graph().operand(layer, 0);
    if (const auto* pool = terms.term(layer).get<net::Pool>()) {
        return program::broken_limit(pool->kernel, pool->stride, pool->padding) == nullptr &&
               (!pool->mixes_values() || average_is_precise(terms, *pool, input));
    }
    const auto* sdp = terms.term(layer).get<net::Sdp>();
    if (sdp == nullptr || !sdp->convolution) return true;
    const program::ConvolutionShape shape = convolution_shape(*sdp->convolution, terms.size(input), terms.size(layer));
    return program::broken_limit(terms.target().config, terms.target().precision, shape) == nullptr;
}

std::optional<double> term_cycles(const Terms& terms, NodeId id) {
    const Term& term = terms.term(id);
    if (const auto* layer = term.get<Layer>()) {
        if (!can_run(terms, id)) return std::nullopt;
        const arch::Size input = terms.size(terms.graph().operand(id, 0));
        if (find_interleaving(terms, id)) {
            const auto copies = static_cast<double>(terms.graph().node(id).operands.size());
            return copies * layer_cycles(terms.target(), net::Sdp{}, input, input);
        }
        return layer_cycles(terms.target(), joins_other_grids(terms, id) ? net::Sdp{} : layer->operation, input,
                            terms.size(id));
    }
    if (const auto* op = term.get<Operator>()) {
        if (op->opcode == Opcode::reshape) return cycles_per_view;
        std::vector<Shape> inputs;
        for (const ClassId operand : terms.operands(id)) inputs.push_back(terms.shape(operand));
        return host_cycles(op->opcode, op->attributes, inputs);
    }
    if (term.get<Round>() != nullptr) return host_cycles(Opcode::clip, {}, {term.shape});
    if (term.get<Load>() != nullptr) return conversion_cycles(term.shape);
    if (term.get<Store>() != nullptr) return cycles_per_host_call + conversion_cycles(term.shape);
    const bool is_free =
        term.get<Input>() != nullptr || term.get<Constant>() != nullptr || term.get<Output>() != nullptr;
    return is_free ? std::optional(0.0) : std::nullopt;
}

double product_cycles(const Target& target, const ProductShape& shape, bool columns_are_constant) {
    const auto whole = [](double extent) { return static_cast<std::uint32_t>(std::max(extent, 1.0)); };
    net::Convolution convolution;
    if (columns_are_constant) convolution.weights = std::make_shared<const Tensor>();
    const arch::Size input{.width = whole(shape.rows), .channels = whole(shape.depth)};
    const arch::Size output{.width = whole(shape.rows), .channels = whole(shape.columns)};
    return shape.batch * layer_cycles(target, net::Sdp{.convolution = std::move(convolution)}, input, output);
}

double network_cycles(const Target& target, const net::Network& network) {
    double cycles = 0;
    for (const net::Layer& layer : network.layers) {
        const net::TensorInfo& output = network.tensors[layer.output];
        const auto* host = std::get_if<net::Host>(&layer.operation);
        if (host == nullptr) {
            cycles += layer_cycles(target, layer.operation, network.tensors[layer.inputs[0]].size, output.size);
            continue;
        }
        std::vector<Shape> inputs;
        for (std::size_t slot = 0; slot < layer.inputs.size(); ++slot) {
            inputs.push_back(host->inputs[slot].shape);
            if (!network.tensors[layer.inputs[slot]].dense) cycles += conversion_cycles(inputs.back());
        }
        cycles += host_cycles(host->opcode, host->attributes, inputs);
        if (!output.dense) cycles += conversion_cycles(host->output.shape);
    }
    return cycles;
}

}  // namespace dlavp::compiler::matching
