#include "dlavp/platform/result/layer_groups.h"

#include <algorithm>

#include "dlavp/platform/result/time_shares.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

LayerGroup group_of_one(const LayerRecord& layer) {
    LayerGroup group{.pieces = 1,
                     .cycles = active_cycles(layer),
                     .work = layer.work,
                     .macs = computed_macs(layer),
                     .read_bytes = layer.dram.read + layer.sram.read,
                     .write_bytes = layer.dram.written + layer.sram.written,
                     .dram_bytes = layer.dram.total(),
                     .stalls = layer.stalls};
    for (const timing::Stall cause : starting_stalls) group.stalls[static_cast<std::size_t>(cause)] = 0;
    return group;
}

}  // namespace

void LayerGroup::add(const LayerGroup& other) {
    pieces += other.pieces;
    cycles += other.cycles;
    work += other.work;
    macs += other.macs;
    read_bytes += other.read_bytes;
    write_bytes += other.write_bytes;
    dram_bytes += other.dram_bytes;
    std::ranges::transform(stalls, other.stalls, stalls.begin(), std::plus());
}

std::vector<LayerGroup> group_layers(std::span<const LayerRecord> layers) {
    std::vector<LayerGroup> groups;
    std::map<std::pair<arch::Pipeline, std::string>, std::size_t> positions;
    std::map<std::string, std::size_t> uses;
    for (const LayerRecord& layer : layers) {
        const std::string& name = layer.nodes.empty() ? layer.name : layer.nodes.front();
        const auto [position, fresh] =
            positions.try_emplace({layer.pipeline, name + "\n" + join(layer.nodes, "\n")}, groups.size());
        if (fresh)
            groups.push_back({++uses[name] == 1 ? name : fmt::format("{} #{}", name, uses[name]), layer.pipeline});
        groups[position->second].add(group_of_one(layer));
    }
    return groups;
}

}  // namespace dlavp::platform
