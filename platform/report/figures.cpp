#include "dlavp/platform/report/figures.h"

#include <algorithm>
#include <cmath>

#include "dlavp/models/nvdla/arch/pipeline_name.h"
#include "dlavp/platform/report/chart.h"
#include "dlavp/platform/result/layer_groups.h"
#include "dlavp/platform/result/time_shares.h"
#include "dlavp/support/error.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using Operation = DependenceGraph::Operation;

constexpr const char* grey = "#9aa0a6";

Axis time_axis(const Result& result) { return {"cycles", 0, static_cast<double>(result.cycles.total)}; }

double position_of(std::vector<std::string>& names, const std::string& name) {
    const auto position = std::ranges::find(names, name) - names.begin();
    if (position == std::ssize(names)) names.push_back(name);
    return static_cast<double>(position);
}

struct TimelineBar {
    std::string track{};
    std::string name{};
    std::uint64_t start = 0;
    std::uint64_t end = 0;
    const char* colour = grey;
    std::uint32_t core = 0;
};

std::vector<TimelineBar> timeline_bars(const Result& result, const DependenceGraph& graph) {
    std::vector<TimelineBar> bars;
    std::map<std::string, std::size_t> shades;
    const auto shade = [&](const std::string& name) {
        return series_colour(shades.try_emplace(name, shades.size()).first->second % 9);
    };
    std::map<std::string, const char*> colours;
    for (const LayerRecord& layer : result.layers) {
        const char* colour = colours[layer.name] = shade(layer.nodes.empty() ? layer.name : layer.nodes[0]);
        for (const std::string& engine : split(arch::pipeline_name(layer.pipeline), '+')) {
            bars.push_back({fmt::format("core{} {}", layer.core, engine), layer.name, layer.end - active_cycles(layer),
                            layer.end, colour, layer.core});
        }
    }
    std::ranges::stable_sort(bars, {}, &TimelineBar::core);
    for (const Operation& operation : graph.operations) {
        if (operation.kind == DependenceGraph::Kind::layer) continue;
        const char* colour = colours[operation.name] = shade(operation.name);
        bars.push_back({operation.components.front(), operation.name, operation.start, operation.end, colour});
    }
    for (const DeviceUse& device : result.devices) {
        for (const devices::DmaTransfer& transfer : device.transfers) {
            const std::string name =
                fmt::format("{} read, {} written", size_text(transfer.bytes_read), size_text(transfer.bytes_written));
            bars.push_back({"device " + device.name, name, transfer.start, transfer.end, shade(device.name)});
        }
    }
    for (const DependenceGraph::Step& step : graph.critical_path) {
        const std::string name = graph.name_of(step);
        bars.push_back({"critical path", name, step.start, step.end,
                        step.operation == DependenceGraph::firmware ? grey : colours[name]});
    }
    return bars;
}

/// Lays out the memory in use, without the gaps between regions.
class PackedAddresses {
public:
    PackedAddresses(const DependenceGraph& graph, arch::Ram ram) {
        std::map<std::uint64_t, std::uint64_t> ends;
        for (const Operation& operation : graph.operations) {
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
        size_ = reached - skipped;
    }

    double kib() const { return share_of(size_, 1024); }
    double kib_at(std::uint64_t address) const {
        return share_of(address - std::prev(gaps_.upper_bound(address))->second, 1024);
    }

private:
    std::map<std::uint64_t, std::uint64_t> gaps_{{0, 0}};
    std::uint64_t size_ = 0;
};

/// Shows each written range, from its writer's start to the end of the last operation that reads its data.
std::string lifetimes_chart(const Result& result, const DependenceGraph& graph, arch::Ram ram) {
    const PackedAddresses addresses(graph, ram);
    if (addresses.kib() == 0) return "";
    std::vector<std::uint64_t> last_use(graph.operations.size());
    for (const DependenceGraph::Edge& edge : graph.edges) {
        if (edge.cause == DependenceGraph::Cause::data) last_use[edge.from] = graph.operations[edge.to].end;
    }
    Chart chart(time_axis(result), {fmt::format("KiB of {} written", ram_name(ram)), 0, addresses.kib()});
    for (std::size_t i = 0; i < graph.operations.size(); ++i) {
        const Operation& operation = graph.operations[i];
        const double start = std::max(operation.start, operation.ready);
        const double end = std::max(last_use[i], operation.end);
        for (const arch::Region& range : operation.writes) {
            if (range.at.ram != ram) continue;
            const double low = addresses.kib_at(range.at.address);
            chart.box({start, low}, {end, low + share_of(range.extent(), 1024)}, series_colour(i % 9),
                      fmt::format("{}: {} at {:#x}", operation.name, size_text(range.extent()), range.at.address));
        }
    }
    return chart.svg();
}

/// Returns GB/s as a staircase, or nothing if no layer moves such bytes.
std::vector<Point> bandwidth_curve(const Result& result, ByteCount core::LayerCounts::*memory,
                                   std::uint64_t ByteCount::*direction) {
    constexpr std::size_t intervals = 300;
    const double interval = share_of(result.cycles.total, intervals);
    std::vector<double> bytes(intervals);
    for (const LayerRecord& layer : result.layers) {
        const double end = share_of(layer.end, interval);
        const double start = end - share_of(std::max<std::uint64_t>(active_cycles(layer), 1), interval);
        const double each = share_of(layer.*memory.*direction, end - start);
        for (double at = std::floor(std::max(start, 0.0)); at < std::min<double>(end, intervals); at += 1) {
            bytes[static_cast<std::size_t>(at)] += each * (std::min(end, at + 1) - std::max(start, at));
        }
    }
    std::vector<Point> points;
    if (std::ranges::max(bytes) == 0) return points;
    for (const double moved : bytes) {
        const double start = static_cast<double>(points.size()) / 2 * interval;
        const double rate = moved / interval * result.platform.clock / 1e9;
        points.insert(points.end(), {{start, rate}, {start + interval, rate}});
    }
    return points;
}

}  // namespace

std::string timeline_figure(const Result& result, const DependenceGraph& graph) {
    const std::vector<TimelineBar> bars = timeline_bars(result, graph);
    std::vector<std::string> tracks;
    for (const TimelineBar& bar : bars) position_of(tracks, bar.track);
    Chart chart(time_axis(result), Axis::of_names(tracks));
    for (const TimelineBar& bar : bars) {
        const double row = position_of(tracks, bar.track);
        chart.box({double(bar.start), row + 0.12}, {double(bar.end), row + 0.88}, bar.colour,
                  fmt::format("{}: {} cycles", bar.name, with_commas(bar.end - bar.start)));
    }
    return chart.svg();
}

std::string time_shares_figure(const Result& result) {
    Chart chart(time_axis(result), Axis::of_names({"time"}));
    double reached = 0;
    const auto add = [&](const char* name, double cycles, const char* colour) {
        chart.legend(fmt::format("{} {:.1f}%", name, 100 * share_of(cycles, result.cycles.total)), colour);
        chart.box({reached, 0.12}, {reached + cycles, 0.88}, colour, readable_number(cycles) + " cycles");
        reached += cycles;
    };
    add("computation", result.time.computation, series_colour(0));
    add("communication", result.time.communication, series_colour(1));
    add("both", result.time.both, series_colour(2));
    add("idle", result.time.idle, grey);
    return chart.svg();
}

std::string stalls_figure(const Result& result) {
    const std::vector<LayerGroup> groups = group_layers(result.layers);
    std::vector<std::string> names;
    double longest = 0;
    for (const LayerGroup& group : groups) {
        names.push_back(group.name);
        longest = std::max(longest, static_cast<double>(group.cycles));
    }
    Chart chart({"cycles", 0, longest}, Axis::of_names(names));
    std::vector<std::string> causes;
    for (std::size_t row = 0; row < groups.size(); ++row) {
        Point corner{0, static_cast<double>(row) + 0.12};
        const auto add = [&](const char* cause, double cycles) {
            if (cycles == 0) return;
            chart.box(corner, {corner.x + cycles, corner.y + 0.76},
                      series_colour(static_cast<std::size_t>(position_of(causes, cause))),
                      fmt::format("{}: {} {} cycles", names[row], cause, readable_number(cycles)));
            corner.x += cycles;
        };
        add("work", groups[row].work);
        for (std::size_t cause = 0; cause < timing::stall_count; ++cause)
            add(timing::stall_names[cause], groups[row].stalls[cause]);
    }
    for (std::size_t i = 0; i < causes.size(); ++i) chart.legend(causes[i], series_colour(i));
    return chart.svg();
}

std::string roofline_figure(const Result& result) {
    const double peak = result.platform.config.macs();
    const double bandwidth = std::min<double>(result.platform.dram_bytes_per_cycle, result.platform.config.bus_bytes());
    const double ridge = peak / bandwidth;
    Axis x{"MACs for each byte of DRAM traffic", ridge / 10, ridge * 10, true};
    Axis y{"MACs a cycle", peak / 20, peak * 1.5, true};
    std::vector<std::pair<Point, std::string>> dots;
    for (const LayerGroup& group : group_layers(result.layers)) {
        if (group.macs == 0 || group.dram_bytes == 0) continue;
        const Point at{share_of(group.macs, group.dram_bytes), share_of(group.macs, group.cycles)};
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

std::string bandwidth_figure(const Result& result) {
    const std::pair<const char*, std::vector<Point>> curves[] = {
        {"dram read", bandwidth_curve(result, &LayerRecord::dram, &ByteCount::read)},
        {"dram write", bandwidth_curve(result, &LayerRecord::dram, &ByteCount::written)},
        {"sram read", bandwidth_curve(result, &LayerRecord::sram, &ByteCount::read)},
        {"sram write", bandwidth_curve(result, &LayerRecord::sram, &ByteCount::written)}};
    double highest = 0;
    for (const auto& curve : curves) {
        for (const Point& point : curve.second) highest = std::max(highest, point.y);
    }
    Chart chart(time_axis(result), {"GB/s", 0, highest * 1.05});
    for (std::size_t i = 0; i < std::size(curves); ++i) {
        if (curves[i].second.empty()) continue;
        chart.legend(curves[i].first, series_colour(i));
        chart.line(curves[i].second, series_colour(i));
    }
    return chart.svg();
}

std::string memory_map_figure(const Result& result, const DependenceGraph& graph) {
    Table regions({"region", "memory", "address", "size"});
    for (const PlacedRegion& region : graph.regions) {
        regions.add(
            {region.name, ram_name(region.at.ram), fmt::format("{:#x}", region.at.address), size_text(region.bytes)});
    }
    return lifetimes_chart(result, graph, arch::Ram::dram) + lifetimes_chart(result, graph, arch::Ram::sram) +
           "<details><summary>Regions</summary>" + regions.html() + "</details>";
}

std::string layer_accuracy_figure(const std::vector<LayerAccuracy>& layers) {
    std::vector<std::string> names;
    double lowest = 0.999;
    for (const LayerAccuracy& layer : layers) {
        names.push_back(layer.name);
        lowest = std::min({lowest, layer.isolated.cosine, layer.accumulated.cosine});
    }
    Chart chart({"cosine with the float reference", lowest - (1 - lowest) / 20, 1}, Axis::of_names(names));
    const auto add = [&](const char* name, Similarity LayerAccuracy::*kind, const char* colour) {
        chart.legend(name, colour);
        for (std::size_t row = 0; row < names.size(); ++row) {
            const double cosine = (layers[row].*kind).cosine;
            chart.dot({cosine, static_cast<double>(row) + 0.5}, colour, fmt::format("{}: {:.6f}", names[row], cosine));
        }
    };
    add("isolated", &LayerAccuracy::isolated, series_colour(0));
    add("accumulated", &LayerAccuracy::accumulated, series_colour(1));
    return chart.svg();
}

}  // namespace dlavp::platform
