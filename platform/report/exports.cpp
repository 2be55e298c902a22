#include <algorithm>
#include <cmath>
#include <utility>

#include "dlavp/platform/report/report.h"
#include "dlavp/platform/result/result_json.h"
#include "dlavp/platform/result/time_shares.h"
#include "dlavp/support/error.h"
#include "dlavp/support/table.h"

namespace dlavp::platform {
namespace {

std::string dot_text(const std::string& name) {
    std::string text;
    for (const char letter : printable(name)) {
        if (letter == '"' || letter == '\\') text += '\\';
        text += letter == '&' ? "&amp;" : std::string(1, letter);
    }
    return text;
}

/// A reader that multiplies this by 1,000 gets the nanoseconds back, whether it rounds or truncates.
double microseconds(double nanoseconds) {
    const double nearest = nanoseconds / 1000;
    return nearest * 1000 < nanoseconds ? std::nextafter(nearest, INFINITY) : nearest;
}

class TraceWriter {
public:
    explicit TraceWriter(double hertz) : cycle_ns_(1e9 / hertz) {}

    void add(const std::string& track, const std::string& name, double start, double end, Json details) {
        const auto [entry, fresh] = tracks_.try_emplace(track, Track{tracks_.size() + 1});
        const std::size_t id = entry->second.id;
        if (fresh) {
            events_.push_back(object_of({{"ph", "M"},
                                         {"pid", 1},
                                         {"tid", id},
                                         {"name", "thread_name"},
                                         {"args", object_of({{"name", track}})}}));
        }
        // Perfetto counts nanoseconds, and wants no overlap on a track, so a slice begins where the one before ends.
        start = std::max(std::round(start * cycle_ns_), entry->second.busy_until);
        end = entry->second.busy_until = std::max(std::round(end * cycle_ns_), start);
        events_.push_back(object_of({{"ph", "X"},
                                     {"pid", 1},
                                     {"tid", id},
                                     {"name", name},
                                     {"ts", microseconds(start)},
                                     {"dur", microseconds(end - start)},
                                     {"args", std::move(details)}}));
    }

    std::string finish() {
        return json_text(object_of({{"displayTimeUnit", "ns"}, {"traceEvents", std::move(events_)}}));
    }

private:
    struct Track {
        std::size_t id = 0;
        double busy_until = 0;
    };

    double cycle_ns_;
    std::map<std::string, Track> tracks_;
    Json events_ = Json::array();
};

}  // namespace

std::string perfetto_trace(const Result& result, const DependenceGraph& graph) {
    TraceWriter trace(result.platform.clock);
    for (const DependenceGraph::Step& step : graph.critical_path) {
        trace.add("critical path", graph.name_of(step), step.start, step.end, Json::object());
    }
    for (const LayerRecord& layer : result.layers) {
        trace.add(fmt::format("core{}.{}", layer.core, first_engine_name(layer)), layer.name,
                  layer.end - active_cycles(layer), layer.end, layer_json(layer, result.platform));
    }
    for (const DependenceGraph::Operation& operation : graph.operations) {
        if (operation.kind == DependenceGraph::Kind::layer) continue;
        trace.add(operation.components.front(), operation.name, operation.start, operation.end,
                  object_of({{"slack", operation.slack}}));
    }
    for (const DeviceUse& device : result.devices) {
        for (const devices::DmaTransfer& transfer : device.transfers) {
            trace.add("device " + device.name, "DMA", transfer.start, transfer.end,
                      object_of({{"read_bytes", transfer.bytes_read}, {"write_bytes", transfer.bytes_written}}));
        }
    }
    return trace.finish();
}

std::string graph_dot(const DependenceGraph& graph) {
    std::string text = "digraph inference {\n  node [shape=box, fontname=sans, fontsize=10]\n  edge [fontsize=9]\n";
    std::size_t index = 0;
    for (const DependenceGraph::Operation& operation : graph.operations) {
        text += fmt::format("  n{} [label=\"{}\\n{}, ends {}, slack {}\"{}]\n", index++, dot_text(operation.name),
                            dot_text(operation.components.front()), operation.end, operation.slack,
                            operation.slack == 0 ? ", color=red" : "");
    }
    for (const DependenceGraph::Edge& edge : graph.edges) {
        const std::string label =
            edge.cause == DependenceGraph::Cause::data
                ? fmt::format("\"{} B\"", edge.bytes)
                : fmt::format("\"{}\", style=dashed",
                              DependenceGraph::cause_names.at(static_cast<std::size_t>(edge.cause)));
        text += fmt::format("  n{} -> n{} [label={}]\n", edge.from, edge.to, label);
    }
    return text + "}\n";
}

}  // namespace dlavp::platform
