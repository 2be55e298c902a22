#include <map>

#include "dlavp/platform/analysis/dependence_graph.h"
#include "dlavp/platform/result/describe.h"

namespace dlavp::platform {
namespace {

using Operation = DependenceGraph::Operation;

const char* ram_name(arch::Location at) { return at.ram == arch::Ram::sram ? "sram" : "dram"; }

Json describe_ranges(const std::vector<arch::Region>& regions) {
    Json ranges = Json::array();
    for (const arch::Region& region : regions) {
        ranges.push_back(
            object_of({{"memory", ram_name(region.at)}, {"address", region.at.address}, {"extent", region.extent()}}));
    }
    return ranges;
}

Json describe_operation(const Operation& operation) {
    return object_of({{"name", operation.span->name},
                      {"kind", std::array{"layer", "host", "transfer"}.at(static_cast<std::size_t>(operation.kind))},
                      {"component", operation.component},
                      {"start", operation.span->start},
                      {"ready", operation.ready},
                      {"end", operation.span->end},
                      {"slack", operation.slack},
                      {"reads", describe_ranges(operation.span->reads)},
                      {"writes", describe_ranges(operation.span->writes)}});
}

/// Between a component and a memory, the bytes on the bus; between two components, those that one wrote for the other.
Json describe_flows(const DependenceGraph& graph) {
    std::map<std::pair<std::string, std::string>, std::uint64_t> bytes;
    for (const Operation& operation : graph.operations) {
        const std::string& component = operation.component;
        if (operation.kind == DependenceGraph::Kind::layer) {
            const auto& layer = static_cast<const LayerSpan&>(*operation.span);
            bytes[{"dram", component}] += layer.dram_read_bytes;
            bytes[{"sram", component}] += layer.sram_read_bytes;
            bytes[{component, "dram"}] += layer.dram_write_bytes;
            bytes[{component, "sram"}] += layer.sram_write_bytes;
            continue;
        }
        for (const arch::Region& region : operation.span->reads)
            bytes[{ram_name(region.at), component}] += region.bytes();
        for (const arch::Region& region : operation.span->writes)
            bytes[{component, ram_name(region.at)}] += region.bytes();
    }
    for (const DependenceGraph::Edge& edge : graph.edges) {
        bytes[{graph.operations[edge.from].component, graph.operations[edge.to].component}] += edge.bytes;
    }
    Json flows = Json::array();
    for (const auto& [ends, count] : bytes) {
        if (count > 0) flows.push_back({{"from", ends.first}, {"to", ends.second}, {"bytes", count}});
    }
    return flows;
}

Json describe_critical_path(const DependenceGraph& graph) {
    Json steps = Json::array();
    std::uint64_t length = 0;
    for (const DependenceGraph::Step& step : graph.critical_path) {
        const bool firmware = step.operation == DependenceGraph::firmware;
        steps.push_back(object_of({{"name", firmware ? "firmware" : graph.operations[step.operation].span->name},
                                   {"operation", firmware ? Json() : Json(step.operation)},
                                   {"start", step.start},
                                   {"end", step.end}}));
        length += step.end - step.start;
    }
    return {{"cycles", length}, {"steps", std::move(steps)}};
}

}  // namespace

Json describe_graph(const WorkloadMeasurements& measured) {
    const DependenceGraph graph = build_dependence_graph(measured.first);
    Json operations = Json::array();
    for (const Operation& operation : graph.operations) operations.push_back(describe_operation(operation));
    Json edges = Json::array();
    for (const DependenceGraph::Edge& edge : graph.edges) {
        const char* cause = std::array{"data", "buffer", "engine", "order"}.at(static_cast<std::size_t>(edge.cause));
        edges.push_back(object_of({{"from", edge.from}, {"to", edge.to}, {"cause", cause}, {"bytes", edge.bytes}}));
    }
    Json regions = Json::array();
    for (const PlacedRegion& region : measured.regions) {
        regions.push_back({{"name", region.name},
                           {"memory", ram_name(region.at)},
                           {"address", region.at.address},
                           {"bytes", region.bytes}});
    }
    return object_of({{"version", result_version},
                      {"critical_path", describe_critical_path(graph)},
                      {"flows", describe_flows(graph)},
                      {"operations", std::move(operations)},
                      {"edges", std::move(edges)},
                      {"regions", std::move(regions)}});
}

}  // namespace dlavp::platform
