// Selections of channels: folded into a convolution's weights where possible, and else computed by one.

#include <algorithm>
#include <set>
#include <utility>

#include "dlavp/compiler/match/lowering/channels.h"
#include "dlavp/compiler/match/lowering/weights.h"
#include "dlavp/compiler/match/rules/rule.h"
#include "dlavp/compiler/match/terms/runnable.h"

namespace dlavp::compiler::matching {
namespace {

Built select_once(Site& site) {
    Channels channels = site.root<Select>().channels;
    for (std::int64_t& channel : channels) {
        if (channel != Select::zeros) channel = site.inner<Select>().channels[u32(channel)];
    }
    return select_channels(site.terms, site.inner_operand(), std::move(channels),
                           site.root<Select>().must_fold || site.inner<Select>().must_fold);
}

ClassId copy_by_convolution(Terms& terms, ClassId cube, const Channels& channels) {
    if (is_view(terms, channels)) return crop_channels(terms, cube, channels[0], std::ssize(channels));
    const Band band = band_of(terms, channels);
    Tensor ones{{std::ssize(channels), band.count, 1, 1}, std::vector<float>(channels.size() * u32(band.count))};
    for (std::size_t kernel = 0; kernel < channels.size(); ++kernel) {
        if (channels[kernel] != Select::zeros)
            ones.values[kernel * u32(band.count) + u32(channels[kernel] - band.first)] = 1;
    }
    return mix_channels(terms, crop_channels(terms, cube, band.first, band.count), share(std::move(ones)));
}

Built select_by_convolution(Site& site) {
    const auto& select = site.root<Select>();
    if (select.must_fold) return std::nullopt;
    const auto [pieces, weights] = plan_copies(site.terms, select.channels);
    if (weights > most_made_up_weights) return std::nullopt;
    std::vector<ClassId> parts;
    parts.reserve(pieces.size());
    for (const Channels& piece : pieces) parts.push_back(copy_by_convolution(site.terms, site.operand(), piece));
    return join(site.terms, std::move(parts), net::Concat::Axis::channels);
}

bool mixes_all_channels(const net::Sdp& sdp) { return sdp.has_constant_weights() && sdp.convolution->groups == 1; }

bool can_read_through(const Site& site) {
    const auto& sdp = site.root<net::Sdp>();
    const Channels& channels = site.inner<Select>().channels;
    return mixes_all_channels(sdp) && !is_view(site.terms, channels) &&
           std::ssize(sdp.convolution->weights->values) / std::ssize(channels) * band_of(site.terms, channels).count <=
               2 * std::ssize(sdp.convolution->weights->values) + most_made_up_weights;
}

Built select_in_weights(Site& site) {
    const Channels& channels = site.inner<Select>().channels;
    const Band band = band_of(site.terms, channels);
    LayerTerm layer = site.root<LayerTerm>();
    net::Convolution& convolution = *std::get<net::Sdp>(layer.operation).convolution;
    const Tensor& old = *convolution.weights;
    const std::int64_t taps = stride_of(old.shape, 1);
    Tensor weights{{old.shape[0], band.count, old.shape[2], old.shape[3]},
                   std::vector<float>(u32(old.shape[0] * band.count * taps))};
    const float* from = old.values.data();
    for (std::int64_t kernel = 0; kernel < old.shape[0]; ++kernel) {
        for (const std::int64_t channel : channels) {
            if (channel != Select::zeros) {
                float* to = &weights.values[u32((kernel * band.count + channel - band.first) * taps)];
                std::transform(from, from + taps, to, to, std::plus());
            }
            from += taps;
        }
    }
    convolution.weights = share(std::move(weights));
    // Sums of weights may leave their grid.
    if (std::set(channels.begin(), channels.end()).size() < channels.size()) convolution.weight_scales.clear();
    std::vector<ClassId> operands = site.operands();
    operands[0] = crop_channels(site.terms, site.inner_operand(), band.first, band.count);
    return site.terms.add_cube(std::move(layer), site.size(), std::move(operands));
}

bool can_drop_kernels(const Site& site) {
    const auto& sdp = site.inner<net::Sdp>();
    const Channels& channels = site.root<Select>().channels;
    if (!mixes_all_channels(sdp) || sdp.combine != net::Combine::none || !can_run(site.terms, site.nodes.inner) ||
        site.terms.facts(site.nodes.inner).readers == Readers::several ||
        std::ranges::count(channels, Select::zeros) > 0) {
        return false;
    }
    // The other kernels are probably wanted too, so all such selections together must not take much longer.
    const std::uint32_t atom = site.terms.target().config.atomic_k;
    const std::uint32_t kernels = site.terms.size(site.nodes.inner).channels;
    const std::uint32_t selected = site.size().channels;
    return ceil_div(kernels, selected) * net::whole_atoms(selected, atom) <=
           2 * std::int64_t{net::whole_atoms(kernels, atom)};
}

Built select_kernels(Site& site) {
    const Channels& channels = site.root<Select>().channels;
    LayerTerm layer = site.inner<LayerTerm>();
    auto& sdp = std::get<net::Sdp>(layer.operation);
    const std::size_t kernels = site.terms.size(site.nodes.inner).channels;
    sdp.convolution->weights = share(gathered(*sdp.convolution->weights, 0, channels));
    for (std::vector<float>* values :
         {&sdp.convolution->weight_scales, &sdp.scale, &sdp.bias, &sdp.activation.slopes}) {
        if (values->size() == kernels) *values = gathered({{std::ssize(*values)}, *values}, 0, channels).values;
    }
    return site.terms.add_cube(std::move(layer), site.size(), {site.inner_operand()});
}

constexpr Rule selections[] = {
    {.name = "select-once",
     .summary = "A selection of a selection is one selection.",
     .match = "(select_channels (select_channels))",
     .build = select_once,
     .effect = Rule::Effect::replaces},
    {.name = "select-kernels",
     .sort = Rule::Sort::semantic,
     .summary = "A convolution computes the selected channels alone, and in their order.",
     .match = "(select_channels (sdp))",
     .when = can_drop_kernels,
     .build = select_kernels,
     .effect = Rule::Effect::absorbs},
    {.name = "select-by-convolution",
     .summary = "Whole atoms of channels are a view; other selections are a convolution of ones and zeros.",
     .match = "(select_channels)",
     .build = select_by_convolution},
    {.name = "select-in-weights",
     .sort = Rule::Sort::semantic,
     .summary = "A convolution of selected channels reads them where they are, with its weights moved.",
     .match = "(sdp (select_channels))",
     .when = can_read_through,
     .build = select_in_weights},
};

}  // namespace

std::span<const Rule> selection_rules() { return selections; }

}  // namespace dlavp::compiler::matching
