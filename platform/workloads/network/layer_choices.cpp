#include "dlavp/platform/workloads/network/layer_choices.h"

#include <algorithm>

#include "dlavp/firmware/loadable/host/layers.h"
#include "dlavp/platform/workloads/network/plan.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

std::vector<std::string> layer_and_node_names(std::span<const NetworkJob> workloads) {
    std::vector<std::string> names;
    for (const NetworkJob& workload : workloads) {
        for_each_task(workload.loadable->program, [&](const loadable::Task& task) {
            for (const loadable::HardwareLayer& layer : task.layers) {
                names.push_back(layer.name);
                names.insert(names.end(), layer.nodes.begin(), layer.nodes.end());
            }
        });
    }
    return names;
}

void check_choice(const char* key, const rtl::LayerChoice& choice, std::span<const NetworkJob> workloads) {
    if (choice.empty()) return;
    const std::vector<std::string> names = layer_and_node_names(workloads);
    for (const std::string& pattern : choice.patterns) {
        const rtl::LayerChoice alone{{pattern}};
        if (pattern == "*" || std::ranges::any_of(names, [&](const auto& name) { return alone.matches(name); }))
            continue;
        const std::string advice = suggest(pattern, names);
        constexpr std::size_t longest_advice = 300;
        refuse(key, "no hardware layer has the name or the node '{}'; {}", pattern,
               advice.size() <= longest_advice ? advice : "'layers' in result.json lists them");
    }
}

}  // namespace

void check_layer_choices(const rtl::Cosimulation& cosimulation, std::span<const NetworkJob> workloads) {
    check_choice("cosimulation.layers", cosimulation.layers, workloads);
    check_choice("cosimulation.waveforms", cosimulation.waveforms, workloads);
    check_choice("cosimulation.export", cosimulation.exported, workloads);
}

}  // namespace dlavp::platform
