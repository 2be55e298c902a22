#include "dlavp/platform/report/page_data.h"

#include <algorithm>
#include <cassert>

#include "dlavp/models/nvdla/arch/pipeline_name.h"
#include "dlavp/platform/result/time_shares.h"
#include "dlavp/support/error.h"

// Rows are lists and not objects, which keeps the page of a large network small.
namespace dlavp::platform {
namespace {

template <typename... Values>
Json list_of(Values&&... values) {
    Json::array_t list;
    list.reserve(sizeof...(values));
    (list.emplace_back(std::forward<Values>(values)), ...);
    return list;
}

/// These are the positions in `kinds` of web/timeline.js.
enum class TimeKind { computing, memory, later_stage, filling };

TimeKind kind_of_stall(timing::Stall cause) {
    using enum timing::Stall;
    if (std::ranges::count(memory_stalls, cause) != 0) return TimeKind::memory;
    return cause == accumulator_drain || cause == sdp_back_pressure || cause == pdp_back_pressure
               ? TimeKind::later_stage
               : TimeKind::filling;
}

bool is_starting_stall(std::size_t cause) {
    return std::ranges::count(starting_stalls, static_cast<timing::Stall>(cause)) != 0;
}

class OperationRows {
public:
    explicit OperationRows(const Result& result) : atom_(result.platform.config.memory_atom) {}

    void add(const LayerRecord& layer, Json slack) {
        Json stalls = Json::array();
        for (std::size_t cause = 0; cause < timing::stall_count; ++cause) {
            if (!is_starting_stall(cause)) stalls.push_back(layer.stalls[cause]);
        }
        rows.push_back(
            list_of(layer.name, nodes_of(layer), arch::pipeline_name(layer.pipeline), layer.end - active_cycles(layer),
                    layer.end, std::move(slack), layer.core, layer.work, std::move(stalls), layer.macs,
                    list_of(layer.dram.read, layer.dram.written, layer.sram.read, layer.sram.written), tile_of(layer)));
    }

    void add(const DependenceGraph::Operation& operation) {
        rows.push_back(list_of(operation.name, nodes_of(operation), operation.components.front(), operation.start,
                               operation.end, operation.slack));
    }

    Json rows = Json::array();
    Json node_lists = Json::array();

private:
    /// The pieces of one node share their list.
    std::size_t nodes_of(const Span& span) {
        const std::vector<std::string> nodes = span.nodes.empty() ? std::vector{span.name} : span.nodes;
        const auto [entry, fresh] = positions_.try_emplace(nodes, positions_.size());
        if (fresh) node_lists.push_back(nodes);
        return entry->second;
    }

    /// Returns the width and height of what the layer stores, and the bytes at each position.
    Json tile_of(const LayerRecord& layer) const {
        if (layer.writes.empty() || layer.pipeline == arch::Pipeline::bdma) return 0;
        const arch::Region& cube = layer.writes.front();
        return list_of(cube.line_bytes / atom_, cube.lines, cube.surfaces * atom_);
    }

    std::uint64_t atom_;
    std::map<std::vector<std::string>, std::size_t> positions_;
};

void add_graph_operations(const Result& result, const DependenceGraph& graph, OperationRows& operations) {
    std::vector<const LayerRecord*> by_end;
    by_end.reserve(result.layers.size());
    for (const LayerRecord& layer : result.layers) by_end.push_back(&layer);
    std::ranges::stable_sort(by_end, {}, [](const LayerRecord* layer) { return layer->end; });
    auto next = by_end.begin();
    for (const DependenceGraph::Operation& operation : graph.operations) {
        if (operation.kind != DependenceGraph::Kind::layer) {
            operations.add(operation);
            continue;
        }
        assert(next != by_end.end() && (*next)->name == operation.name);
        operations.add(**next++, operation.slack);
    }
}

/// Lays out the memory in use, without the gaps between regions.
class PackedAddresses {
public:
    PackedAddresses(const DependenceGraph& graph, arch::Ram ram) {
        std::map<std::uint64_t, std::uint64_t> ends;
        for (const DependenceGraph::Operation& operation : graph.operations) {
            for (const arch::Region& range : operation.writes) {
                if (range.at.ram == ram)
                    ends[range.at.address] = std::max(ends[range.at.address], range.at.address + range.extent());
            }
        }
        std::uint64_t reached = 0;
        std::uint64_t skipped = 0;
        for (const auto& [begin, end] : ends) {
            if (begin > reached) gaps_[begin] = skipped += begin - reached;
            reached = std::max(reached, end);
        }
    }

    std::uint64_t offset_of(std::uint64_t address) const {
        return address - std::prev(gaps_.upper_bound(address))->second;
    }

private:
    std::map<std::uint64_t, std::uint64_t> gaps_{{0, 0}};
};

}  // namespace

Json inference_data(const Result& result) {
    OperationRows operations(result);
    Json edges = Json::array();
    Json critical_path = Json::array();
    if (const auto& graph = result.graph) {
        add_graph_operations(result, *graph, operations);
        for (const DependenceGraph::Edge& edge : graph->edges)
            edges.push_back(list_of(edge.from, edge.to, static_cast<int>(edge.cause)));
        for (const DependenceGraph::Step& step : graph->critical_path) {
            const bool firmware = step.operation == DependenceGraph::firmware;
            critical_path.push_back(list_of(step.start, step.end, firmware ? Json(-1) : Json(step.operation)));
        }
    } else {
        for (const LayerRecord& layer : result.layers) operations.add(layer, nullptr);
    }
    Json stalls = Json::array();
    for (std::size_t cause = 0; cause < timing::stall_count; ++cause) {
        const TimeKind kind = kind_of_stall(static_cast<timing::Stall>(cause));
        if (!is_starting_stall(cause)) stalls.push_back(list_of(timing::stall_names[cause], static_cast<int>(kind)));
    }
    Json transfers = Json::array();
    for (const DeviceUse& device : result.devices) {
        for (const devices::DmaTransfer& transfer : device.transfers) {
            transfers.push_back(
                list_of(device.name, transfer.start, transfer.end, transfer.bytes_read, transfer.bytes_written));
        }
    }
    const Hardware& hardware = result.platform;
    return object_of({{"cycles", result.cycles.total},
                      {"clock", hardware.clock},
                      {"peakMacs", hardware.config.macs()},
                      {"peakBytes", std::min<double>(hardware.dram_bytes_per_cycle, hardware.config.bus_bytes())},
                      {"stalls", std::move(stalls)},
                      {"edgeCauses", DependenceGraph::cause_names},
                      {"nodes", std::move(operations.node_lists)},
                      {"operations", std::move(operations.rows)},
                      {"edges", std::move(edges)},
                      {"criticalPath", std::move(critical_path)},
                      {"transfers", std::move(transfers)}});
}

Json buffer_data(const DependenceGraph& graph, arch::Ram ram) {
    constexpr std::size_t most_buffers = 1000;
    std::vector<std::uint64_t> last_use(graph.operations.size());
    for (const DependenceGraph::Edge& edge : graph.edges) {
        if (edge.cause == DependenceGraph::Cause::data)
            last_use[edge.from] = std::max(last_use[edge.from], graph.operations[edge.to].end);
    }
    const PackedAddresses addresses(graph, ram);
    // Each has its writer, its start and end, its offset and its size.
    std::vector<std::array<std::uint64_t, 5>> buffers;
    for (std::size_t i = 0; i < graph.operations.size(); ++i) {
        const DependenceGraph::Operation& operation = graph.operations[i];
        for (const arch::Region& range : operation.writes) {
            if (range.at.ram != ram) continue;
            buffers.push_back({i, std::max(operation.start, operation.ready), std::max(last_use[i], operation.end),
                               addresses.offset_of(range.at.address), range.extent()});
        }
    }
    std::ranges::stable_sort(buffers, std::greater(), [](const auto& buffer) { return buffer.back(); });
    buffers.resize(std::min(buffers.size(), most_buffers));
    return buffers;
}

}  // namespace dlavp::platform
