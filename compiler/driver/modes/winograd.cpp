#include <algorithm>
#include <utility>

#include "dlavp/compiler/driver/modes/modes.h"
#include "dlavp/compiler/driver/modes/trial.h"
#include "dlavp/compiler/ir/program/limits.h"

namespace dlavp::compiler::modes {
namespace {

/// CDMA rearranges only whole atoms of channels, and the int8 weights of a quantised model are kept as they are.
bool has_winograd_form(const net::Network& network, const net::Layer& layer, arch::Precision precision) {
    const auto* sdp = std::get_if<net::Sdp>(&layer.operation);
    if (sdp == nullptr || !sdp->convolution) return false;
    const net::Convolution& conv = *sdp->convolution;
    return conv.kernel == arch::Pair{3, 3} && conv.stride == arch::Pair{} && conv.dilation == arch::Pair{} &&
           conv.groups == 1 && network.tensors[layer.inputs[0]].size.channels % network.channel_atom == 0 &&
           (precision != arch::Precision::int8 || conv.weight_scales.empty());
}

bool has_operand_per_element(const net::Sdp& sdp) {
    return (sdp.combine != net::Combine::none && !sdp.operand_per_channel) ||
           (sdp.tail_combine() != net::Combine::none && !sdp.tail->operand_per_channel);
}

/// The tensors that could not be a part of a larger one without a copy.
std::vector<bool> placed_by_others(const net::Network& network) {
    std::vector<bool> placed(network.tensors.size());
    for (const net::Boundary& output : network.outputs) placed[output.tensor] = true;
    for (const net::Layer& layer : network.layers) {
        if (!net::is_layout(layer.operation)) continue;
        for (const net::TensorId input : layer.inputs) placed[input] = true;
    }
    return placed;
}

}  // namespace

void choose_winograd(net::Network& network, const arch::Config& config, arch::Precision precision) {
    if (config.winograd == 0) return;
    Trials trials(network, config, precision);
    const std::vector<bool> placed = placed_by_others(network);
    for (net::Layer& layer : std::exchange(network.layers, {})) {
        network.layers.push_back(std::move(layer));
        const net::Layer& direct = network.layers.back();
        if (!has_winograd_form(network, direct, precision)) continue;
        net::Layer candidate = direct;
        auto& sdp = std::get<net::Sdp>(candidate.operation);
        sdp.convolution->winograd = true;

        // An output of other sides is computed with a margin, which no reader sees.
        net::TensorInfo padded = network.tensors[direct.output];
        const arch::Size size = padded.size;
        padded.size.width = arch::align_up(size.width, program::winograd_grain);
        padded.size.height = arch::align_up(size.height, program::winograd_grain);
        if (std::min(padded.size.width, padded.size.height) < program::least_winograd_side) continue;
        if (padded.size == size) {
            if (trials.beats({candidate}, {direct})) network.layers.back() = std::move(candidate);
            continue;
        }
        if (placed[direct.output] || has_operand_per_element(sdp)) continue;
        sdp.convolution->padding.right += padded.size.width - size.width;
        sdp.convolution->padding.bottom += padded.size.height - size.height;
        padded.name += "/margin";
        candidate.output = static_cast<net::TensorId>(network.tensors.size());
        network.tensors.push_back(std::move(padded));
        if (!trials.beats({candidate}, {direct})) {
            network.tensors.pop_back();
            continue;
        }
        net::Layer crop{direct.name + "/crop", net::Slice{}, {candidate.output}, direct.output, direct.origins};
        network.layers.back() = std::move(candidate);
        network.layers.push_back(std::move(crop));
    }
    net::insert_copies(network);
}

}  // namespace dlavp::compiler::modes
