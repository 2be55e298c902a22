#include "dlavp/compiler/driver/modes/comparison.h"

#include <algorithm>
#include <functional>

#include "dlavp/compiler/quantise/quantise.h"
#include "dlavp/support/error.h"

namespace dlavp::compiler::modes {
namespace {

/// Gives the layers as a network without names, and with a port for each tensor that the layers read and for the last
/// one's result.
net::Network excerpt(const net::Network& network, const std::vector<net::Layer>& layers) {
    net::Network part{.channel_atom = network.channel_atom};
    std::map<net::TensorId, net::TensorId> renumbered;
    const auto add = [&](net::TensorId id) {
        part.tensors.push_back({.size = network.tensors[id].size});
        return renumbered[id] = static_cast<net::TensorId>(part.tensors.size() - 1);
    };
    const auto port = [&](net::TensorId id) -> net::Boundary {
        const arch::Size size = part.tensors[id].size;
        return {.tensor = id, .view = {net::shape_of(size), static_cast<std::int64_t>(size.positions())}};
    };
    for (const net::Layer& layer : layers) {
        net::Layer copy{.operation = layer.operation};
        for (const net::TensorId input : layer.inputs) {
            if (!renumbered.contains(input)) part.inputs.push_back(port(add(input)));
            copy.inputs.push_back(renumbered[input]);
        }
        copy.output = add(layer.output);
        part.layers.push_back(std::move(copy));
    }
    part.outputs.push_back(port(part.layers.back().output));
    return part;
}

}  // namespace

const std::optional<search::Cost>& LayerComparison::cost_of(const std::vector<net::Layer>& layers) {
    const net::Network part = excerpt(network_, layers);
    const auto [entry, is_new] = costs_.try_emplace(net::to_string(part));
    if (!is_new) return entry->second;
    try {
        const Quantised quantised = quantise(part, target_.config, {.precision = target_.precision});
        schedule::Space space(target_, quantised.program);
        entry->second = search::cost_of(build_schedule(space, space.greedy()));
    } catch (const InputError&) {
        // If the layers stay as they are, the whole network is refused later, under their names.
        entry->second.reset();
    }
    return entry->second;
}

bool LayerComparison::is_faster(const std::vector<net::Layer>& candidate, const std::vector<net::Layer>& present) {
    const std::optional<search::Cost>& ours = cost_of(candidate);
    const std::optional<search::Cost>& theirs = cost_of(present);
    return ours && theirs && ours->mean_cycles() < theirs->mean_cycles() &&
           std::ranges::equal(ours->cycles, theirs->cycles, std::less_equal());
}

}  // namespace dlavp::compiler::modes
