#include "dlavp/platform/report/advice.h"

#include <algorithm>
#include <tuple>

#include "dlavp/platform/report/summary.h"
#include "dlavp/platform/result/time_shares.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

enum class Limiter {
    mac_array,
    padded_macs,
    sdp,
    pdp_and_cdp,
    memory_bandwidth,
    memory_latency,
    short_stripes,
    pipelines,
    host_operators,
    link,
    firmware
};

struct LimiterWords {
    const char* activity;
    const char* remedy;
};

constexpr std::array limiter_words{
    LimiterWords{"multiplying in the MAC array", "A larger MAC array (platform.nvdla.atomic_k or atomic_c)"},
    LimiterWords{"multiplying in a MAC array that is mostly fed padding",
                 "Channel counts that fill the array's atomic_c and atomic_k"},
    LimiterWords{"passing results through SDP", "A faster SDP (platform.nvdla.sdp_throughput)"},
    LimiterWords{"pooling or normalising", "A faster PDP or CDP (platform.nvdla.pdp_throughput or cdp_throughput)"},
    LimiterWords{"waiting for memory bandwidth", "Wider memory ports, more DRAM channels or an SRAM"},
    LimiterWords{"waiting for memory to answer",
                 "A memory that answers sooner, or deeper read FIFOs (platform.nvdla.design_latency)"},
    LimiterWords{"loading weights into the MAC array", "Larger feature maps or batches, which use each weight longer,"},
    LimiterWords{"filling and draining the engines' pipelines", "Fewer and larger layers"},
    LimiterWords{"running operators on the host",
                 "Replacing those operators, or a faster host (platform.host.operator_speedup),"},
    LimiterWords{"copying over the link", "A faster link (platform.link.bandwidth)"},
    LimiterWords{"in the firmware between layers", "A faster host (platform.host.clock)"}};

using LimiterCycles = std::array<double, limiter_words.size()>;

/// A layer that uses half of a port or of the DRAM is short of bandwidth. Any other waits for round trips.
Limiter memory_limiter(const LayerRecord& layer, const Hardware& hardware) {
    const double half = share_of(active_cycles(layer), 2);
    const bool busy = static_cast<double>(most_beats(layer, hardware.config.bus_bytes())) > half ||
                      share_of(layer.dram.total(), hardware.dram_bytes_per_cycle) > half;
    return busy ? Limiter::memory_bandwidth : Limiter::memory_latency;
}

Limiter work_limiter(const LayerRecord& layer) {
    using enum arch::Pipeline;
    if (layer.issued_macs != 0) return 2 * layer.macs < layer.issued_macs ? Limiter::padded_macs : Limiter::mac_array;
    if (layer.pipeline == bdma || layer.pipeline == rubik) return Limiter::memory_bandwidth;
    return arch::Job{.pipeline = layer.pipeline}.has_sdp() ? Limiter::sdp : Limiter::pdp_and_cdp;
}

/// Shares `cycles` out as the layer's own active time is.
void add_layer_limiters(const LayerRecord& layer, const Hardware& hardware, double cycles, LimiterCycles& sums) {
    using enum timing::Stall;
    const auto add = [&](Limiter limiter, std::uint64_t part) {
        sums[static_cast<std::size_t>(limiter)] += cycles * share_of(part, active_cycles(layer));
    };
    add(work_limiter(layer), layer.work);
    add(memory_limiter(layer, hardware), stalled(layer, memory_stalls));
    add(Limiter::sdp, stalled(layer, std::array{accumulator_drain, sdp_back_pressure}));
    add(Limiter::pdp_and_cdp, stalled(layer, std::array{pdp_back_pressure}));
    add(Limiter::short_stripes, stalled(layer, std::array{weight_load}));
    add(Limiter::pipelines, stalled(layer, std::array{pipeline}));
}

/// Gives the critical path's cycles by node. The firmware's have an empty name.
std::map<std::string, LimiterCycles> limiters_by_node(const Result& result, const DependenceGraph& graph) {
    std::map<std::tuple<std::uint64_t, std::uint64_t, std::string_view>, const LayerRecord*> layers;
    for (const LayerRecord& layer : result.layers) layers[{layer.start, layer.end, layer.name}] = &layer;
    std::map<std::string, LimiterCycles> nodes;
    for (const DependenceGraph::Step& step : graph.critical_path) {
        const auto cycles = static_cast<double>(step.end - step.start);
        if (step.operation == DependenceGraph::firmware) {
            nodes[""][static_cast<std::size_t>(Limiter::firmware)] += cycles;
            continue;
        }
        const DependenceGraph::Operation& operation = graph.operations[step.operation];
        LimiterCycles& sums = nodes[operation.nodes.empty() ? operation.name : operation.nodes.front()];
        if (operation.kind == DependenceGraph::Kind::layer) {
            add_layer_limiters(*layers.at({operation.start, operation.end, operation.name}), result.platform, cycles,
                               sums);
        } else {
            const bool host = operation.kind == DependenceGraph::Kind::host;
            sums[static_cast<std::size_t>(host ? Limiter::host_operators : Limiter::link)] += cycles;
        }
    }
    return nodes;
}

}  // namespace

std::string advice_text(const Result& result, const DependenceGraph& graph) {
    const std::map<std::string, LimiterCycles> nodes = limiters_by_node(result, graph);
    LimiterCycles sums{};
    for (const auto& node : nodes) std::ranges::transform(sums, node.second, sums.begin(), std::plus());
    const std::size_t first = std::ranges::max_element(sums) - sums.begin();
    if (sums[first] == 0) return "";
    const auto share = [&](double cycles) { return 100 * share_of(cycles, result.cycles.total); };

    const auto worst = std::ranges::max_element(nodes, {}, [&](const auto& node) { return node.second[first]; });
    const std::string place = worst->first.empty()
                                  ? "That is the host's own code, for which the cores wait."
                                  : fmt::format("The largest part of that, {:.1f}% of the inference, is in '{}'.",
                                                share(worst->second[first]), abridged(worst->first));
    return fmt::format(
        "One inference takes {} cycles, and spends {:.0f}% of them {}. {} {} would help most: halving that time would "
        "save up to {:.0f}%, and 'dlavp explain' measures such gains.",
        with_commas(result.cycles.total), share(sums[first]), limiter_words[first].activity, place,
        limiter_words[first].remedy, share(sums[first] / 2));
}

}  // namespace dlavp::platform
