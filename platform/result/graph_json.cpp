#include "dlavp/platform/result/result_json.h"

namespace dlavp::platform {
namespace {

template <typename Range, typename Describe>
Json json_list(const Range& range, Describe describe) {
    Json list = Json::array();
    for (const auto& item : range) list.push_back(describe(item));
    return list;
}

Json range_json(const arch::Region& region) {
    return object_of(
        {{"memory", ram_name(region.at.ram)}, {"address", region.at.address}, {"extent", region.extent()}});
}

Json operation_json(const DependenceGraph::Operation& operation) {
    return object_of({{"name", operation.name},
                      {"kind", std::array{"layer", "host", "transfer"}.at(static_cast<std::size_t>(operation.kind))},
                      {"component", operation.components.front()},
                      {"start", operation.start},
                      {"ready", operation.ready},
                      {"end", operation.end},
                      {"slack", operation.slack},
                      {"reads", json_list(operation.reads, range_json)},
                      {"writes", json_list(operation.writes, range_json)}});
}

Json edge_json(const DependenceGraph::Edge& edge) {
    const char* cause = DependenceGraph::cause_names.at(static_cast<std::size_t>(edge.cause));
    return object_of({{"from", edge.from}, {"to", edge.to}, {"cause", cause}, {"bytes", edge.bytes}});
}

Json region_json(const PlacedRegion& region) {
    return object_of({{"name", region.name},
                      {"memory", ram_name(region.at.ram)},
                      {"address", region.at.address},
                      {"bytes", region.bytes}});
}

}  // namespace

Json graph_json(const DependenceGraph& graph) {
    const auto step_json = [&](const DependenceGraph::Step& step) {
        return object_of({{"name", graph.name_of(step)},
                          {"operation", step.operation == DependenceGraph::firmware ? Json() : Json(step.operation)},
                          {"start", step.start},
                          {"end", step.end}});
    };
    const auto flow_json = [](const auto& flow) {
        return object_of({{"from", flow.first.first}, {"to", flow.first.second}, {"bytes", flow.second}});
    };
    const std::uint64_t cycles = graph.critical_path.empty() ? 0 : graph.critical_path.back().end;
    return object_of(
        {{"version", result_version},
         {"critical_path", object_of({{"cycles", cycles}, {"steps", json_list(graph.critical_path, step_json)}})},
         {"flows", json_list(graph.flows, flow_json)},
         {"operations", json_list(graph.operations, operation_json)},
         {"edges", json_list(graph.edges, edge_json)},
         {"regions", json_list(graph.regions, region_json)}});
}

}  // namespace dlavp::platform
