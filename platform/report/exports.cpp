#include <fmt/core.h>

#include <map>
#include <set>

#include "dlavp/platform/report/report.h"
#include "dlavp/support/table.h"

namespace dlavp::platform {
namespace {

std::string dot_text(const Json& value) {
    if (value.is_number()) return exact_text(value);
    std::string text;
    for (const char letter : printable(exact_text(value))) {
        if (letter == '"' || letter == '\\') text += '\\';
        text += letter == '&' ? "&amp;" : std::string(1, letter);
    }
    return text;
}

class TraceWriter {
public:
    explicit TraceWriter(double hertz) : cycle_us_(1e6 / hertz) {}

    void add(const std::string& track, const Json& name, double start, double end, const Json& details) {
        // Slices on one track must not overlap, so a later one begins where the one before it ends.
        const auto [entry, fresh] = tracks_.try_emplace(track, Track{tracks_.size() + 1});
        const std::size_t id = entry->second.id;
        if (fresh)
            events_.push_back(
                {{"ph", "M"}, {"pid", 1}, {"tid", id}, {"name", "thread_name"}, {"args", {{"name", track}}}});
        start = std::min(end, std::max(start, std::exchange(entry->second.busy_until, end)));
        events_.push_back(object_of({{"ph", "X"},
                                     {"pid", 1},
                                     {"tid", id},
                                     {"name", name},
                                     {"ts", start * cycle_us_},
                                     {"dur", (end - start) * cycle_us_},
                                     {"args", details}}));
    }

    Json finish() { return {{"displayTimeUnit", "ns"}, {"traceEvents", std::move(events_)}}; }

private:
    struct Track {
        std::size_t id = 0;
        double busy_until = 0;
    };

    double cycle_us_;
    std::map<std::string, Track> tracks_;
    Json events_ = Json::array();
};

}  // namespace

Json perfetto_trace(const Json& result, const Json& graph) {
    TraceWriter trace(number_at(result, "platform.nvdla.clock"));
    for (const Json& step : graph.at("critical_path").at("steps")) {
        trace.add("critical path", step.at("name"), step.at("start"), step.at("end"), Json::object());
    }
    for (const Json& layer : result.at("layers")) {
        const double end = layer.at("end");
        trace.add(fmt::format("core{}.{}", exact_text(layer.at("core")), exact_text(layer.at("engine"))),
                  layer.at("name"), end - number_at(layer, "active"), end, layer);
    }
    for (const Json& operation : graph.at("operations")) {
        if (operation.at("kind") == "layer") continue;
        trace.add(operation.at("component"), operation.at("name"), operation.at("start"), operation.at("end"),
                  {{"slack", operation.at("slack")}});
    }
    return trace.finish();
}

std::string graph_dot(const Json& graph) {
    std::string text = "digraph inference {\n  node [shape=box, fontname=sans, fontsize=10]\n  edge [fontsize=9]\n";
    std::size_t index = 0;
    for (const Json& operation : graph.at("operations")) {
        text += fmt::format("  n{} [label=\"{}\\n{}, ends {}, slack {}\"{}]\n", index++, dot_text(operation.at("name")),
                            dot_text(operation.at("component")), dot_text(operation.at("end")),
                            dot_text(operation.at("slack")), operation.at("slack") == 0 ? ", color=red" : "");
    }
    for (const Json& edge : graph.at("edges")) {
        const bool data = edge.at("cause") == "data";
        text += fmt::format("  n{} -> n{} [label=\"{}{}]\n", dot_text(edge.at("from")), dot_text(edge.at("to")),
                            dot_text(edge.at(data ? "bytes" : "cause")), data ? " B\"" : "\", style=dashed");
    }
    return text + "}\n";
}

}  // namespace dlavp::platform
