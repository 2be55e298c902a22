#include "dlavp/platform/result/dependence_graph.h"

#include <algorithm>
#include <map>
#include <span>
#include <unordered_map>
#include <utility>

#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/platform/result/workload_result.h"

namespace dlavp::platform {
namespace {

using Cause = DependenceGraph::Cause;
using Kind = DependenceGraph::Kind;
constexpr std::size_t nobody = SIZE_MAX;

/// The edges into one operation.
class Predecessors {
public:
    explicit Predecessors(std::size_t operations) : places_(operations, nobody) {}

    void add(std::size_t from, std::size_t to, Cause cause, std::uint64_t bytes = 0) {
        if (from == to || from == nobody) return;
        if (places_[from] == nobody) {
            places_[from] = edges_.size();
            edges_.push_back({from, to, cause});
        }
        DependenceGraph::Edge& edge = edges_[places_[from]];
        edge.cause = std::min(edge.cause, cause);
        edge.bytes += bytes;
    }

    /// Returns them by where they come from, and starts afresh.
    std::vector<DependenceGraph::Edge> take() {
        for (const DependenceGraph::Edge& edge : edges_) places_[edge.from] = nobody;
        std::ranges::sort(edges_, {}, &DependenceGraph::Edge::from);
        return std::exchange(edges_, {});
    }

private:
    std::vector<std::size_t> places_;  ///< in `edges_`, for each operation
    std::vector<DependenceGraph::Edge> edges_;
};

/// For each run of bytes, its last writer and those who have read it since.
class MemoryHistory {
public:
    void read(const arch::Region& region, std::size_t operation, Predecessors& found) {
        for_each_piece(region, [&](Page& page, std::size_t first, std::size_t end) {
            for (std::size_t run = first; run < end; ++run) {
                found.add(page[run].writer, operation, Cause::data, page[run + 1].start - page[run].start);
                page[run].readers = with_reader(page[run].readers, operation);
            }
        });
    }

    void write(const arch::Region& region, std::size_t operation, Predecessors& found) {
        for_each_piece(region, [&](Page& page, std::size_t first, std::size_t end) {
            for (const Run& run : std::span(page).subspan(first, end - first)) {
                if (run.readers == nobody) found.add(run.writer, operation, Cause::buffer);
                for (std::size_t link = run.readers; link != nobody; link = readers_[link].earlier) {
                    if (std::exchange(readers_[link].last_overwriter, operation) == operation) break;
                    found.add(readers_[link].operation, operation, Cause::buffer);
                }
            }
            page[first] = {page[first].start, operation};
            page.erase(page.begin() + first + 1, page.begin() + end);
        });
    }

private:
    /// A link in a list that runs with the same past share.
    struct Reader {
        std::size_t operation = nobody;
        std::size_t earlier = nobody;
        std::size_t last_overwriter = nobody;  ///< has its edges from this reader and the earlier ones
    };
    struct Run {
        std::uint64_t start = 0;  ///< in its page
        std::size_t writer = nobody;
        std::size_t readers = nobody;
    };
    /// By start. The last only marks the page's end. Pages keep the lists short where narrow tiles cut memory finely.
    using Page = std::vector<Run>;
    static constexpr std::uint64_t page_bytes = 2048;

    std::size_t with_reader(std::size_t list, std::size_t operation) {
        if (list != nobody && readers_[list].operation == operation) return list;
        if (readers_.empty() || readers_.back().operation != operation || readers_.back().earlier != list) {
            readers_.push_back({operation, list});
        }
        return readers_.size() - 1;
    }

    /// The place of the run that starts at `offset`, which is not before the run at `from`.
    static std::size_t split_at(Page& page, std::size_t from, std::uint64_t offset) {
        while (page[from].start < offset) ++from;
        if (page[from].start > offset) {
            const Run rest{offset, page[from - 1].writer, page[from - 1].readers};
            page.insert(page.begin() + from, rest);
        }
        return from;
    }

    /// Calls `visit(page, first, end)` for the runs that make up each line's part of each page.
    template <typename Visit>
    void for_each_piece(arch::Region region, const Visit& visit) {
        if (region.bytes() == 0) return;
        if (region.line_stride == region.line_bytes) region.line_bytes *= std::exchange(region.lines, 1);
        if (region.lines == 1 && region.surface_stride == region.line_bytes) {
            region.line_bytes *= std::exchange(region.surfaces, 1);
        }
        Page* page = nullptr;
        std::uint64_t previous = 0;  // the end of the last piece
        std::size_t first = 0;
        const auto visit_line = [&](std::uint64_t at, std::uint64_t line_end) {
            for (; at < line_end; at = previous) {
                const std::uint64_t base = at - at % page_bytes;
                if (page == nullptr || at < previous || previous <= base) {
                    page = &pages_[base];
                    if (page->empty()) *page = {{0}, {page_bytes}};
                    first = 0;
                }
                previous = std::min(line_end, base + page_bytes);
                first = split_at(*page, first, at - base);
                visit(*page, first, split_at(*page, first, previous - base));
            }
        };
        for (std::uint64_t surface = 0; surface < region.surfaces; ++surface) {
            for (std::uint64_t line = 0; line < region.lines; ++line) {
                const std::uint64_t at =
                    region.at.address + surface * region.surface_stride + line * region.line_stride;
                visit_line(at, at + region.line_bytes);
            }
        }
    }

    std::unordered_map<std::uint64_t, Page> pages_;  ///< by address
    std::vector<Reader> readers_;
};

void add_operations(const Inference& inference, DependenceGraph& graph) {
    for (const LayerRecord& layer : inference.layers) {
        const std::string core = "core" + std::to_string(layer.core) + ".";
        std::vector<std::string> engines{core + first_engine_name(layer)};
        const arch::Job job{.pipeline = layer.pipeline};
        if (job.has_sdp()) engines.push_back(core + "sdp");
        if (job.has_pdp()) engines.push_back(core + "pdp");
        graph.operations.push_back({layer, Kind::layer, engines});
        for (const auto& [memory, bytes] : {std::pair("dram", layer.dram), std::pair("sram", layer.sram)}) {
            graph.flows[{memory, engines.front()}] += bytes.read;
            graph.flows[{engines.front(), memory}] += bytes.written;
        }
    }
    const auto add = [&](const Span& span, Kind kind, const char* component) {
        graph.operations.push_back({span, kind, {component}});
        for (const arch::Region& read : span.reads) graph.flows[{ram_name(read.at.ram), component}] += read.bytes();
        for (const arch::Region& written : span.writes)
            graph.flows[{component, ram_name(written.at.ram)}] += written.bytes();
    };
    for (const Span& step : inference.host_operators) add(step, Kind::host, "host");
    for (const Span& copy : inference.copies) add(copy, Kind::transfer, "link");
    std::ranges::stable_sort(graph.operations, {}, &Span::end);
}

void add_edges(DependenceGraph& graph) {
    MemoryHistory memory;
    Predecessors found(graph.operations.size());
    std::map<std::string, std::size_t> last_user;
    const auto end_of = [](const DependenceGraph::Operation& o) { return o.end; };
    for (std::size_t i = 0; i < graph.operations.size(); ++i) {
        DependenceGraph::Operation& operation = graph.operations[i];
        for (const arch::Region& region : operation.reads) memory.read(region, i, found);
        for (const arch::Region& region : operation.writes) memory.write(region, i, found);
        for (const std::string& engine : operation.components) {
            const auto last = last_user.try_emplace(engine, i).first;
            found.add(std::exchange(last->second, i), i, Cause::engine);
        }
        const auto first = graph.operations.begin();
        const std::size_t ended = std::ranges::upper_bound(first, first + i, operation.start, {}, end_of) - first;
        std::vector<DependenceGraph::Edge> edges = found.take();
        if (ended > 0 && (edges.empty() || edges.back().from < ended - 1))
            edges.push_back({ended - 1, i, Cause::order});
        if (!edges.empty()) operation.ready = end_of(graph.operations[edges.back().from]);
        graph.edges.insert(graph.edges.end(), edges.begin(), edges.end());
    }
}

/// An operation can slip by as much as each successor can, plus the time that the successor waited for others.
void add_slack(DependenceGraph& graph) {
    for (DependenceGraph::Operation& operation : graph.operations) {
        operation.slack = graph.operations.back().end - operation.end;
    }
    for (auto edge = graph.edges.rbegin(); edge != graph.edges.rend(); ++edge) {
        DependenceGraph::Operation& from = graph.operations[edge->from];
        const DependenceGraph::Operation& to = graph.operations[edge->to];
        from.slack = std::min(from.slack, to.slack + to.ready - from.end);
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
        step_back(DependenceGraph::firmware, operation.end);
        step_back(i, std::max(operation.ready, operation.start));
    }
    step_back(DependenceGraph::firmware, 0);
    std::ranges::reverse(graph.critical_path);
}

}  // namespace

DependenceGraph build_dependence_graph(const Inference& inference) {
    DependenceGraph graph;
    add_operations(inference, graph);
    add_edges(graph);
    for (const DependenceGraph::Edge& edge : graph.edges) {
        graph.flows[{graph.operations[edge.from].components[0], graph.operations[edge.to].components[0]}] += edge.bytes;
    }
    std::erase_if(graph.flows, [](const auto& flow) { return flow.second == 0; });
    add_slack(graph);
    add_critical_path(graph, inference.cycles());
    return graph;
}

}  // namespace dlavp::platform
