#include "dlavp/platform/report/figures.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "dlavp/platform/report/chart.h"
#include "dlavp/platform/result/summary.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

constexpr const char* grey = "#9aa0a6";

Axis time_axis(const Json& result) { return {"cycles", 0, number_at(result, "cycles.total")}; }

double position_of(std::vector<std::string>& names, const std::string& name) {
    const auto position = std::ranges::find(names, name) - names.begin();
    if (position == std::ssize(names)) names.push_back(name);
    return static_cast<double>(position);
}

struct Bar {
    std::string track{};
    std::string name{};
    double start = 0;
    double end = 0;
    const char* colour = grey;
};

std::vector<Bar> timeline_bars(const Json& result, const Json& graph) {
    std::vector<Bar> bars;
    std::map<std::string, std::size_t> shades;
    const auto shade = [&](const Json& name) {
        return series_colour(shades.try_emplace(name, shades.size()).first->second % 9);
    };
    std::map<std::string, const char*> colours;
    for (const Json& layer : result.at("layers")) {
        const double end = layer.at("end");
        const char* colour = shade(layer.at("nodes").empty() ? layer.at("name") : layer["nodes"][0]);
        colours[layer.at("name")] = colour;
        for (const std::string& engine : split(exact_text(layer.at("pipeline")), '+')) {
            bars.push_back({fmt::format("core{} {}", exact_text(layer.at("core")), engine), layer.at("name"),
                            end - number_at(layer, "active"), end, colour});
        }
    }
    std::ranges::stable_sort(bars, {}, [](const Bar& bar) { return bar.track.substr(0, 5); });
    for (const Json& operation : graph.at("operations")) {
        if (operation.at("kind") == "layer") continue;
        const char* colour = colours[operation.at("name")] = shade(operation.at("name"));
        bars.push_back(
            {operation.at("component"), operation.at("name"), operation.at("start"), operation.at("end"), colour});
    }
    for (const Json& step : graph.at("critical_path").at("steps")) {
        const char* colour = step.at("operation").is_null() ? grey : colours[step.at("name")];
        bars.push_back({"critical path", step.at("name"), step.at("start"), step.at("end"), colour});
    }
    return bars;
}

/// The memory in use, with the gaps between regions left out.
class PackedAddresses {
public:
    PackedAddresses(const Json& graph, const std::string& memory) {
        std::map<double, double> ends;
        for (const Json& operation : graph.at("operations")) {
            for (const Json& range : operation.at("writes")) {
                if (range.at("memory") != memory) continue;
                double& end = ends[range.at("address")];
                end = std::max(end, number_at(range, "address") + number_at(range, "extent"));
            }
        }
        double reached = 0;
        for (const auto& [begin, end] : ends) {
            if (begin > reached) gaps_[begin] = skipped_ += begin - reached;
            reached = std::max(reached, end);
        }
        size_ = reached - skipped_;
    }

    double kib() const { return size_ / 1024; }
    double kib_at(double address) const { return (address - std::prev(gaps_.upper_bound(address))->second) / 1024; }

private:
    std::map<double, double> gaps_{{0, 0}};
    double skipped_ = 0;
    double size_ = 0;
};

/// Each written range, from its writer's start to the end of the last operation that reads its data.
std::string lifetimes_chart(const Json& result, const Json& graph, const std::string& memory) {
    const PackedAddresses addresses(graph, memory);
    if (addresses.kib() == 0) return "";
    const Json& operations = graph.at("operations");
    std::vector<double> last_use(operations.size());
    for (const Json& edge : graph.at("edges")) {
        if (edge.at("cause") == "data")
            last_use[edge.at("from")] = operations[edge.at("to").get<std::size_t>()].at("end");
    }
    Chart chart(time_axis(result), {"KiB of " + memory + " written", 0, addresses.kib()});
    for (std::size_t i = 0; i < operations.size(); ++i) {
        const Json& operation = operations[i];
        const double start = std::max(number_at(operation, "start"), number_at(operation, "ready"));
        for (const Json& range : operation.at("writes")) {
            if (range.at("memory") != memory) continue;
            const double low = addresses.kib_at(range.at("address"));
            chart.box({start, low},
                      {std::max(last_use[i], number_at(operation, "end")), low + number_at(range, "extent") / 1024},
                      series_colour(i % 9),
                      fmt::format("{}: {} at {:#x}", exact_text(operation.at("name")), size_text(range.at("extent")),
                                  range.at("address").get<std::uint64_t>()));
        }
    }
    return chart.svg();
}

constexpr std::size_t bandwidth_intervals = 300;

std::vector<double> bytes_by_interval(const Json& result, const char* field) {
    const double interval = number_at(result, "cycles.total") / bandwidth_intervals;
    std::vector<double> bytes(bandwidth_intervals);
    for (const Json& layer : result.at("layers")) {
        const double end = number_at(layer, "end") / interval;
        const double start = end - std::max(number_at(layer, "active"), 1.0) / interval;
        const double each = number_at(layer, field) / (end - start);
        for (double at = std::floor(std::max(start, 0.0)); at < std::min<double>(end, bandwidth_intervals); at += 1) {
            bytes[static_cast<std::size_t>(at)] += each * (std::min(end, at + 1) - std::max(start, at));
        }
    }
    return bytes;
}

}  // namespace

std::string timeline_figure(const Json& result, const Json& graph) {
    const std::vector<Bar> bars = timeline_bars(result, graph);
    std::vector<std::string> tracks;
    for (const Bar& bar : bars) position_of(tracks, bar.track);
    Chart chart(time_axis(result), Axis::of_names(tracks));
    for (const Bar& bar : bars) {
        const double row = position_of(tracks, bar.track);
        chart.box({bar.start, row + 0.12}, {bar.end, row + 0.88}, bar.colour,
                  fmt::format("{}: {} cycles", bar.name, readable_text(bar.end - bar.start)));
    }
    return chart.svg();
}

std::string time_shares_figure(const Json& result) {
    Chart chart(time_axis(result), Axis::of_names({"time"}));
    double reached = 0;
    std::size_t index = 0;
    for (const auto& share : result.at("time").items()) {
        const double cycles = share.value();
        const char* colour = share.key() == "idle" ? grey : series_colour(index++);
        chart.legend(fmt::format("{} {:.1f}%", share.key(), 100 * cycles / number_at(result, "cycles.total")), colour);
        chart.box({reached, 0.12}, {reached + cycles, 0.88}, colour, readable_text(cycles) + " cycles");
        reached += cycles;
    }
    return chart.svg();
}

std::string stalls_figure(const Json& result) {
    const std::vector<LayerGroup> groups = group_layers(result);
    std::vector<std::string> names;
    double longest = 0;
    for (const LayerGroup& group : groups) {
        names.push_back(group.name);
        longest = std::max(longest, static_cast<double>(group.cycles));
    }
    Chart chart({"cycles", 0, longest}, Axis::of_names(names));
    std::vector<std::string> causes;
    for (std::size_t row = 0; row < groups.size(); ++row) {
        std::vector<std::pair<std::string, double>> parts{{"work", groups[row].work}};
        parts.insert(parts.end(), groups[row].stalls.begin(), groups[row].stalls.end());
        Point corner{0, static_cast<double>(row) + 0.12};
        for (const auto& [cause, cycles] : parts) {
            const char* colour = series_colour(static_cast<std::size_t>(position_of(causes, cause)));
            chart.box(corner, {corner.x + cycles, corner.y + 0.76}, colour,
                      fmt::format("{}: {} {} cycles", names[row], cause, readable_text(cycles)));
            corner.x += cycles;
        }
    }
    for (std::size_t i = 0; i < causes.size(); ++i) chart.legend(causes[i], series_colour(i));
    return chart.svg();
}

std::string roofline_figure(const Json& result) {
    const double peak = number_at(result, "platform.macs") / number_at(result, "platform.nvdla.cores");
    const double bandwidth =
        std::min(number_at(result, "platform.dram_bytes_per_cycle"), number_at(result, "platform.port_bytes"));
    const double ridge = peak / bandwidth;
    Axis x{"MACs for each byte of DRAM traffic", ridge / 10, ridge * 10, true};
    Axis y{"MACs a cycle", peak / 20, peak * 1.5, true};
    std::vector<std::pair<Point, std::string>> dots;
    for (const LayerGroup& group : group_layers(result)) {
        if (group.macs == 0 || group.dram_bytes == 0) continue;
        const auto macs = static_cast<double>(group.macs);
        const Point at{macs / static_cast<double>(group.dram_bytes), macs / static_cast<double>(group.cycles)};
        dots.emplace_back(at, fmt::format("{}: {:.3g} MACs a byte, {:.3g} a cycle", group.name, at.x, at.y));
        x.low = std::min(x.low, at.x / 1.5);
        x.high = std::max(x.high, at.x * 1.5);
        y.low = std::min({y.low, at.y / 1.5, x.low * bandwidth});
    }
    Chart chart(x, y, 300);
    chart.line({{x.low, x.low * bandwidth}, {ridge, peak}, {x.high, peak}}, grey);
    for (const auto& [at, tip] : dots) chart.dot(at, series_colour(0), tip);
    return chart.svg();
}

std::string bandwidth_figure(const Json& result) {
    const double to_gigabytes = number_at(result, "platform.nvdla.clock") / 1e9;
    std::vector<std::pair<std::string, std::vector<Point>>> curves;
    const double interval = number_at(result, "cycles.total") / bandwidth_intervals;
    double highest = 0;
    for (const char* field : {"dram_read_bytes", "dram_write_bytes", "sram_read_bytes", "sram_write_bytes"}) {
        if (number_at(result.at("memory"), field) == 0) continue;
        std::vector<Point> points;
        for (const double bytes : bytes_by_interval(result, field)) {
            const double start = static_cast<double>(points.size()) / 2 * interval;
            const double rate = bytes / interval * to_gigabytes;
            points.insert(points.end(), {{start, rate}, {start + interval, rate}});
            highest = std::max(highest, rate);
        }
        curves.emplace_back(split(field, '_')[0] + " " + split(field, '_')[1], points);
    }
    Chart chart(time_axis(result), {"GB/s", 0, highest * 1.05});
    for (std::size_t i = 0; i < curves.size(); ++i) {
        chart.legend(curves[i].first, series_colour(i));
        chart.line(curves[i].second, series_colour(i));
    }
    return chart.svg();
}

std::string memory_map_figure(const Json& result, const Json& graph) {
    Table regions({"region", "memory", "address", "size"});
    for (const Json& region : graph.at("regions")) {
        regions.add({region.at("name"), region.at("memory"),
                     fmt::format("{:#x}", region.at("address").get<std::uint64_t>()), size_text(region.at("bytes"))});
    }
    return lifetimes_chart(result, graph, "dram") + lifetimes_chart(result, graph, "sram") +
           "<details><summary>Regions</summary>" + regions.html() + "</details>";
}

std::string layer_accuracy_figure(const Json& layers) {
    std::vector<std::string> names;
    double lowest = 0.999;
    for (const Json& layer : layers) {
        names.push_back(layer.at("name"));
        lowest = std::min({lowest, number_at(layer, "isolated.cosine"), number_at(layer, "accumulated.cosine")});
    }
    Chart chart({"cosine with the float reference", lowest - (1 - lowest) / 20, 1}, Axis::of_names(names));
    std::size_t series = 0;
    for (const char* kind : {"isolated", "accumulated"}) {
        chart.legend(kind, series_colour(series));
        for (std::size_t row = 0; row < names.size(); ++row) {
            const double cosine = number_at(layers[row].at(kind), "cosine");
            chart.dot({cosine, static_cast<double>(row) + 0.5}, series_colour(series),
                      fmt::format("{}: {:.6f}", names[row], cosine));
        }
        ++series;
    }
    return chart.svg();
}

}  // namespace dlavp::platform
