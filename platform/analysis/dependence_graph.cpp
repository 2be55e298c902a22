#include "dlavp/platform/analysis/dependence_graph.h"

#include <algorithm>
#include <map>
#include <optional>
#include <utility>

#include "dlavp/models/nvdla/arch/operation.h"

namespace dlavp::platform {
namespace {

using Cause = DependenceGraph::Cause;
using Kind = DependenceGraph::Kind;
using Predecessors = std::map<std::size_t, DependenceGraph::Edge>;

void add_predecessor(Predecessors& found, std::size_t from, std::size_t to, Cause cause, std::uint64_t bytes = 0) {
    if (from == to) return;
    DependenceGraph::Edge& edge = found.try_emplace(from, DependenceGraph::Edge{from, to, cause}).first->second;
    edge.cause = std::min(edge.cause, cause);
    edge.bytes += bytes;
}

/// For each run of bytes, its last writer and those who have read it since.
class MemoryHistory {
public:
    void read(const arch::Region& region, std::size_t operation, Predecessors& found) {
        for_each_run(region, [&](Runs::iterator run, Runs::iterator end) {
            for (; run != end; ++run) {
                Users& users = run->second;
                const std::uint64_t bytes = std::next(run)->first - run->first;
                if (users.writer) add_predecessor(found, *users.writer, operation, Cause::data, bytes);
                if (users.readers.empty() || users.readers.back() != operation) users.readers.push_back(operation);
            }
        });
    }

    void write(const arch::Region& region, std::size_t operation, Predecessors& found) {
        for_each_run(region, [&](Runs::iterator first, Runs::iterator end) {
            for (auto run = first; run != end; ++run) {
                const Users& users = run->second;
                for (const std::size_t reader : users.readers) add_predecessor(found, reader, operation, Cause::buffer);
                if (users.writer && users.readers.empty())
                    add_predecessor(found, *users.writer, operation, Cause::buffer);
            }
            first->second = {operation};
            runs_.erase(std::next(first), end);
        });
    }

private:
    struct Users {
        std::optional<std::size_t> writer{};
        std::vector<std::size_t> readers{};
    };
    using Runs = std::map<std::uint64_t, Users>;

    Runs::iterator split_at(std::uint64_t address) {
        const auto after = runs_.upper_bound(address);
        return runs_.try_emplace(after, address, std::prev(after)->second);
    }

    template <typename Visit>
    void for_each_run(arch::Region region, const Visit& visit) {
        if (region.bytes() == 0) return;
        if (region.line_stride == region.line_bytes) region.line_bytes *= std::exchange(region.lines, 1);
        if (region.lines == 1 && region.surface_stride == region.line_bytes) {
            region.line_bytes *= std::exchange(region.surfaces, 1);
        }
        for (std::uint64_t surface = 0; surface < region.surfaces; ++surface) {
            for (std::uint64_t line = 0; line < region.lines; ++line) {
                const std::uint64_t at =
                    region.at.address + surface * region.surface_stride + line * region.line_stride;
                const auto first = split_at(at);
                visit(first, split_at(at + region.line_bytes));
            }
        }
    }

    Runs runs_{{0, {}}};
};

std::vector<DependenceGraph::Operation> operations_by_end(const Inference& inference) {
    std::vector<DependenceGraph::Operation> operations;
    for (const LayerSpan& layer : inference.layers) {
        operations.push_back({&layer, Kind::layer, "core" + std::to_string(layer.core) + "." + layer.engine});
    }
    for (const Span& step : inference.host_operators) operations.push_back({&step, Kind::host, "host"});
    for (const CopySpan& copy : inference.copies) operations.push_back({&copy, Kind::transfer, "link"});
    std::ranges::stable_sort(operations, {}, [](const DependenceGraph::Operation& o) { return o.span->end; });
    return operations;
}

std::vector<std::string> engines_of(const DependenceGraph::Operation& operation) {
    std::vector<std::string> engines{operation.component};
    if (operation.kind != Kind::layer) return engines;
    const auto& layer = static_cast<const LayerSpan&>(*operation.span);
    const arch::Job job{.pipeline = layer.pipeline};
    if (job.has_sdp()) engines.push_back("core" + std::to_string(layer.core) + ".sdp");
    if (job.has_pdp()) engines.push_back("core" + std::to_string(layer.core) + ".pdp");
    return engines;
}

void add_edges(DependenceGraph& graph) {
    MemoryHistory memory;
    std::map<std::string, std::size_t> last_user;
    const auto end_of = [](const DependenceGraph::Operation& o) { return o.span->end; };
    for (std::size_t i = 0; i < graph.operations.size(); ++i) {
        DependenceGraph::Operation& operation = graph.operations[i];
        Predecessors found;
        for (const arch::Region& region : operation.span->reads) memory.read(region, i, found);
        for (const arch::Region& region : operation.span->writes) memory.write(region, i, found);
        for (const std::string& engine : engines_of(operation)) {
            const auto last = last_user.try_emplace(engine, i).first;
            add_predecessor(found, std::exchange(last->second, i), i, Cause::engine);
        }
        const auto first = graph.operations.begin();
        const std::size_t ended = std::ranges::upper_bound(first, first + i, operation.span->start, {}, end_of) - first;
        if (ended > 0 && (found.empty() || found.rbegin()->first < ended - 1)) {
            add_predecessor(found, ended - 1, i, Cause::order);
        }
        if (!found.empty()) operation.ready = end_of(graph.operations[found.rbegin()->first]);
        for (const auto& [from, edge] : found) graph.edges.push_back(edge);
    }
}

/// An operation can slip by as much as each successor can, plus the time that the successor waited for others.
void add_slack(DependenceGraph& graph) {
    for (DependenceGraph::Operation& operation : graph.operations) {
        operation.slack = graph.operations.back().span->end - operation.span->end;
    }
    for (auto edge = graph.edges.rbegin(); edge != graph.edges.rend(); ++edge) {
        DependenceGraph::Operation& from = graph.operations[edge->from];
        const DependenceGraph::Operation& to = graph.operations[edge->to];
        from.slack = std::min(from.slack, to.slack + to.ready - from.span->end);
    }
}

void add_critical_path(DependenceGraph& graph, std::uint64_t total_cycles) {
    std::vector<std::size_t> latest_predecessor(graph.operations.size(), DependenceGraph::firmware);
    for (const DependenceGraph::Edge& edge : graph.edges) latest_predecessor[edge.to] = edge.from;
    std::uint64_t now = total_cycles;
    const auto step_back = [&](std::size_t operation, std::uint64_t to) {
        if (to < now) graph.critical_path.push_back({operation, to, std::exchange(now, to)});
    };
    for (std::size_t i = graph.operations.size() - 1; i != DependenceGraph::firmware; i = latest_predecessor[i]) {
        const DependenceGraph::Operation& operation = graph.operations[i];
        step_back(DependenceGraph::firmware, operation.span->end);
        step_back(i, std::max(operation.ready, operation.span->start));
    }
    step_back(DependenceGraph::firmware, 0);
    std::ranges::reverse(graph.critical_path);
}

}  // namespace

DependenceGraph build_dependence_graph(const Inference& inference) {
    DependenceGraph graph{.operations = operations_by_end(inference)};
    add_edges(graph);
    add_slack(graph);
    add_critical_path(graph, inference.total_cycles);
    return graph;
}

}  // namespace dlavp::platform
