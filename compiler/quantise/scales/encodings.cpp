#include "dlavp/compiler/quantise/scales/encodings.h"

#include "dlavp/compiler/quantise/scales/equalise.h"
#include "dlavp/compiler/quantise/scales/ranges.h"

namespace dlavp::compiler {
namespace {

/// Narrower ranges would have scales that floats cannot hold.
constexpr float narrowest_range = 1e-30F;

/// Everything that calibration saw, as far as some reader can tell the difference.
Range full_range(const ScaleGroup& group, const std::vector<TensorStatistics>& statistics) {
    Range seen;
    for (const net::TensorId tensor : group.tensors) seen.widen(statistics[tensor].range());
    if (seen.width() < narrowest_range) seen = {-1, 1};
    const auto is_table = [](const net::Layer* reader) {
        return std::holds_alternative<net::Table>(reader->operation);
    };
    const bool only_tables =
        !group.has_output && !group.readers.empty() && std::ranges::all_of(group.readers, is_table);
    // An average of clipped values would differ.
    if (only_tables && group.tensors.size() == 1) {
        Range needed;
        for (const net::Layer* reader : group.readers) {
            needed.widen(range_of_effect(std::get<net::Table>(reader->operation).function, seen));
        }
        seen = needed;
    }
    if (group.symmetric) seen = {-seen.reach(), seen.reach()};
    const Range bounded{std::max(seen.low, group.bounds.low), std::min(seen.high, group.bounds.high)};
    return bounded.width() < narrowest_range ? Range{0, narrowest_range} : bounded;
}

/// Users and host operators look at extremes, such as the best class; inputs often have 256 levels already.
bool may_be_clipped(const net::Network& network, const ScaleGroup& group) {
    const auto is_host = [](const net::Layer* reader) { return std::holds_alternative<net::Host>(reader->operation); };
    const auto is_fixed = [&](net::TensorId id) { return network.tensors[id].constant || network.tensors[id].dense; };
    return !group.grid && !group.has_input && !group.has_output && std::ranges::none_of(group.readers, is_host) &&
           std::ranges::none_of(group.tensors, is_fixed);
}

void narrow_ranges(const net::Network& network, const QuantiseOptions& options, const Sharing& sharing,
                   const std::vector<std::vector<float>>& gains, std::vector<Range>& ranges) {
    std::vector<Histogram> histograms(network.tensors.size());
    std::vector<std::vector<const Histogram*>> by_group(ranges.size());
    for (std::size_t number = 0; number < ranges.size(); ++number) {
        if (!may_be_clipped(network, sharing.groups[number])) continue;
        for (const net::TensorId id : sharing.groups[number].tensors) {
            if (sharing.derived[id] && !std::holds_alternative<net::Pool>(sharing.producers[id]->operation)) continue;
            histograms[id] = {ranges[number], gains[id], std::vector<std::uint64_t>(Histogram::bins)};
            by_group[number].push_back(&histograms[id]);
        }
    }
    fill_histograms(network, options, histograms);
    for (std::size_t number = 0; number < ranges.size(); ++number) {
        if (by_group[number].empty()) continue;
        ranges[number] = narrowed_range(by_group[number], options.ranges, sharing.groups[number].symmetric);
    }
}

/// SDP adds in units of the operand, which must not be so fine that the other term overflows.
void coarsen_tiny_operands(const net::Network& network, const Sharing& sharing, std::vector<net::Grid>& grids) {
    constexpr float finest_ratio = 1.0F / 4096;
    const auto scale = [&](net::TensorId id) -> float& { return grids[sharing.group_numbers[id]].scale; };
    for (auto layer = network.layers.rbegin(); layer != network.layers.rend(); ++layer) {
        const auto* sdp = std::get_if<net::Sdp>(&layer->operation);
        if (sdp == nullptr || sdp->combine == net::Combine::none || sdp->combine == net::Combine::multiply) continue;
        scale(layer->inputs.back()) = std::max(scale(layer->inputs.back()), scale(layer->output) * finest_ratio);
    }
}

}  // namespace

std::vector<Encoding> choose_encodings(const net::Network& network, const QuantiseOptions& options,
                                       const std::vector<TensorStatistics>& statistics) {
    const Sharing sharing = find_sharing(network);
    std::vector<Range> ranges;
    ranges.reserve(sharing.groups.size());
    for (const ScaleGroup& group : sharing.groups) ranges.push_back(full_range(group, statistics));
    std::vector<std::vector<float>> gains(network.tensors.size());
    if (options.sample_count > 0) gains = equalising_gains(network, sharing, statistics);
    if (options.sample_count > 0 && options.ranges != RangeMethod::min_max)
        narrow_ranges(network, options, sharing, gains, ranges);

    std::vector<net::Grid> grids;
    for (std::size_t number = 0; number < ranges.size(); ++number) {
        const ScaleGroup& group = sharing.groups[number];
        const bool keeps = group.grid && (!group.symmetric || group.grid->zero_point == 0);
        grids.push_back(keeps ? *group.grid : grid_covering(ranges[number], group.symmetric));
    }
    coarsen_tiny_operands(network, sharing, grids);

    std::vector<Encoding> encodings(network.tensors.size());
    for (net::TensorId id = 0; id < encodings.size(); ++id) {
        const net::Grid& grid = grids[sharing.group_numbers[id]];
        if (!network.tensors[id].dense) encodings[id] = {grid.scale, grid.zero_point, std::move(gains[id])};
    }
    return encodings;
}

}  // namespace dlavp::compiler
