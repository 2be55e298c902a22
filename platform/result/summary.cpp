#include "dlavp/platform/result/summary.h"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

using Headlines = std::vector<std::pair<std::string, std::string>>;

void add_to_group(LayerGroup& sum, const LayerGroup& part) {
    sum.pieces += part.pieces;
    sum.cycles += part.cycles;
    sum.work += part.work;
    sum.macs += part.macs;
    sum.read_bytes += part.read_bytes;
    sum.write_bytes += part.write_bytes;
    sum.dram_bytes += part.dram_bytes;
    for (const auto& [cause, cycles] : part.stalls) sum.stalls[cause] += cycles;
}

LayerGroup group_of_one(const Json& layer) {
    const auto count = [&](const char* name) { return layer.at(name).get<std::uint64_t>(); };
    LayerGroup group{.pieces = 1,
                     .cycles = count("active"),
                     .work = count("work"),
                     .macs = count("macs"),
                     .read_bytes = count("dram_read_bytes") + count("sram_read_bytes"),
                     .write_bytes = count("dram_write_bytes") + count("sram_write_bytes"),
                     .dram_bytes = count("dram_read_bytes") + count("dram_write_bytes")};
    for (const auto& stall : layer.at("stalls").items()) {
        const bool before_start = stall.key() == "host" || stall.key() == "earlier_layer";
        if (!before_start && stall.value() != 0) group.stalls[stall.key()] = stall.value();
    }
    return group;
}

std::string percent(double share) { return fmt::format("{:.1f}%", 100 * share); }

std::vector<std::string> group_row(const LayerGroup& group, double array_size) {
    constexpr std::size_t longest_name = 44;
    const auto cycles = static_cast<double>(std::max<std::uint64_t>(group.cycles, 1));
    const auto stall = std::ranges::max_element(group.stalls, {}, [](const auto& entry) { return entry.second; });
    const bool stalled = stall != group.stalls.end() && static_cast<double>(stall->second) >= 0.02 * cycles;
    const std::size_t excess = group.name.size() - std::min(group.name.size(), longest_name);
    return {excess > 0 ? "..." + group.name.substr(excess + 3) : group.name,
            group.pipeline,
            std::to_string(group.pieces),
            with_commas(group.cycles),
            group.macs == 0 ? "" : percent(static_cast<double>(group.macs) / cycles / array_size),
            size_text(group.read_bytes),
            size_text(group.write_bytes),
            stalled ? fmt::format("{} {:.0f}%", stall->first, 100 * static_cast<double>(stall->second) / cycles) : ""};
}

void add_value_headlines(const Json& result, Headlines& lines) {
    const auto text = [&](const char* name) { return readable_text(number_at(result, name)); };
    if (result.contains("offload")) {
        lines.emplace_back("offload", fmt::format("{} of {} nodes on the accelerator", text("offload.accelerator"),
                                                  text("offload.total")));
    }
    if (find_field(result, "compile.search_gain") != nullptr) {
        lines.emplace_back("search",
                           fmt::format("{} times as good as the greedy schedule", text("compile.search_gain")));
    }
    if (result.contains("learning")) {
        lines.emplace_back("learning",
                           fmt::format("{} nodes after {} lessons: {} added, {} merged, {} forgotten",
                                       text("learning.nodes"), text("learning.lessons"), text("learning.expanded"),
                                       text("learning.generalised"), text("learning.forgotten")));
    }
    std::vector<std::string> parts;
    if (find_field(result, "accuracy.top1")) parts.push_back("top-1 " + percent(number_at(result, "accuracy.top1")));
    if (find_field(result, "accuracy.reference_top1")) {
        parts.push_back("float reference " + percent(number_at(result, "accuracy.reference_top1")));
    }
    if (find_field(result, "accuracy.cosine")) {
        parts.push_back(fmt::format("cosine {:.5f}", number_at(result, "accuracy.cosine")));
    }
    if (!parts.empty())
        lines.emplace_back("accuracy", fmt::format("{} (samples: {})", join(parts, ", "), text("samples")));
}

void add_firmware_headlines(const Json& result, Headlines& lines) {
    constexpr std::size_t most_functions = 5;
    if (!result.contains("firmware")) return;
    lines.emplace_back("firmware", fmt::format("returned {}", exact_text(result["firmware"].at("status"))));
    for (const auto& region : result.at("regions").items()) {
        lines.emplace_back("region", fmt::format("{}: {} cycles (passes: {})", region.key(),
                                                 readable_text(region.value().at("cycles")),
                                                 readable_text(region.value().at("count"))));
    }
    const Json& profile = result.at("profile");
    for (std::size_t i = 0; i < std::min(profile.size(), most_functions); ++i) {
        lines.emplace_back("profile",
                           fmt::format("{}: {} host cycles", printable(exact_text(profile[i].at("function"))),
                                       readable_text(profile[i].at("host_cycles"))));
    }
}

void add_timing_headlines(const Json& result, Headlines& lines) {
    if (!result.contains("frames")) return;
    const auto text = [&](const char* name) { return readable_text(number_at(result, name)); };
    const auto rough = [&](const char* name) {
        return readable_text(std::stod(fmt::format("{:.3g}", number_at(result, name))));
    };
    const auto size = [&](const char* name) { return size_text(static_cast<std::uint64_t>(number_at(result, name))); };
    const bool validated = result.at("cycles").value("validated", true);
    lines.emplace_back(
        "cycles", fmt::format("{} (accelerator {}, host {}), MAC use {}{}", text("cycles.total"),
                              text("cycles.accelerator"), text("cycles.host"), percent(number_at(result, "macs.use")),
                              validated ? "" : "; timed in part from documents, not checked against RTL"));
    const bool missed = number_at(result, "frames.missed_deadlines") > 0;
    lines.emplace_back(
        "frames", fmt::format("{} ms latency, {} a second{}", rough("frames.latency_ms"), rough("frames.per_second"),
                              missed ? ", missed deadlines: " + text("frames.missed_deadlines") : ""));
    lines.emplace_back("DRAM", fmt::format("{} read and {} written for each inference", size("memory.dram_read_bytes"),
                                           size("memory.dram_write_bytes")));
    if (!result.contains("estimates")) return;
    lines.emplace_back("estimates", fmt::format("{} mm², {} mW, {} mJ for each inference", rough("estimates.area_mm2"),
                                                rough("estimates.power_mw"), rough("estimates.energy_mj")));
}

/// The layers that ran on RTL, as far as they fit a screen.
Table rtl_table(const Json& result) {
    constexpr std::size_t most_rows = 40;
    Table table({"layer on RTL", "engines", "cycles", "RTL cycles"});
    std::size_t rows = 0;
    for (const Json& layer : result.value("layers", Json::array())) {
        if (!layer.contains("rtl_cycles") || ++rows > most_rows) continue;
        table.add({layer.at("name"), layer.at("pipeline"), with_commas(layer.at("active")),
                   with_commas(layer.at("rtl_cycles"))});
    }
    if (rows > most_rows) table.add({fmt::format("({} more in result.json)", rows - most_rows), "", "", ""});
    return table;
}

}  // namespace

std::vector<LayerGroup> group_layers(const Json& result) {
    std::vector<LayerGroup> groups;
    std::map<std::string, std::size_t> positions;
    std::map<std::string, std::size_t> uses;
    if (!result.contains("layers")) return groups;
    for (const Json& layer : result["layers"]) {
        const auto nodes = layer.at("nodes").get<std::vector<std::string>>();
        const std::string name = nodes.empty() ? layer.at("name").get<std::string>() : nodes.front();
        const std::string pipeline = layer.at("pipeline");
        const auto [position, fresh] =
            positions.emplace(join({pipeline, name, join(nodes, "\n")}, "\n"), groups.size());
        if (fresh) groups.push_back({++uses[name] == 1 ? name : fmt::format("{} #{}", name, uses[name]), pipeline});
        add_to_group(groups[position->second], group_of_one(layer));
    }
    return groups;
}

Table layer_table(const Json& result, std::size_t most_rows) {
    const std::vector<LayerGroup> groups = group_layers(result);
    const double array_size =
        number_at(result, "platform.nvdla.atomic_c") * number_at(result, "platform.nvdla.atomic_k");
    std::multimap<std::uint64_t, const LayerGroup*> by_length;
    for (const LayerGroup& group : groups) by_length.emplace(group.cycles, &group);
    std::set<const LayerGroup*> left_out;
    LayerGroup rest;
    for (auto entry = by_length.begin(); groups.size() > most_rows && groups.size() - left_out.size() >= most_rows;
         ++entry) {
        left_out.insert(entry->second);
        add_to_group(rest, *entry->second);
    }
    rest.name = fmt::format("({} shorter layers)", left_out.size());
    Table table({"layer", "engines", "pieces", "cycles", "MAC use", "read", "written", "main stall"});
    for (const LayerGroup& group : groups) {
        if (!left_out.contains(&group)) table.add(group_row(group, array_size));
    }
    if (!left_out.empty()) table.add(group_row(rest, array_size));
    return table;
}

Headlines headlines(const Json& result) {
    Headlines lines;
    add_value_headlines(result, lines);
    add_timing_headlines(result, lines);
    add_firmware_headlines(result, lines);
    for (std::size_t i = 1; result.contains("workloads") && i < result["workloads"].size(); ++i) {
        for (const auto& [topic, phrase] : headlines(result["workloads"][i])) {
            lines.emplace_back(fmt::format("{} of workload {}", topic, i), phrase);
        }
    }
    return lines;
}

std::string summary_text(const Json& result) {
    const Table layers = layer_table(result, 60);
    std::string text = layers.empty() ? "" : layers.text() + "\n";
    if (const Table on_rtl = rtl_table(result); !on_rtl.empty()) text += on_rtl.text() + "\n";
    const Headlines lines = headlines(result);
    std::size_t width = 0;
    for (const auto& line : lines) width = std::max(width, line.first.size());
    for (const auto& [topic, phrase] : lines) text += fmt::format("{:<{}}  {}\n", topic, width, phrase);
    return text;
}

}  // namespace dlavp::platform
