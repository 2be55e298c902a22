#include "dlavp/models/nvdla/rtl/layers.h"

#include <fmt/core.h>

#include <algorithm>

namespace dlavp::rtl {

bool is_chosen(const LayerChoice& choice, const core::EnabledLayer& layer) {
    const core::LayerLabel& label = layer.label;
    return choice.matches(label.name.empty() ? std::to_string(layer.number) : label.name) ||
           std::ranges::any_of(label.nodes, [&](const std::string& node) { return choice.matches(node); });
}

std::string waveform_file(const Cosimulation& cosimulation, std::uint32_t core, const core::EnabledLayer& layer) {
    if (cosimulation.folder.empty() || layer.label.repeat || !is_chosen(cosimulation.waveforms, layer)) return {};
    constexpr std::size_t longest_name = 100;
    std::string name = layer.label.name.substr(0, longest_name);
    const auto unsafe = [](char c) {
        return !((c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'));
    };
    std::ranges::replace_if(name, unsafe, '_');
    return fmt::format("{}/waveforms/core{}_layer{}{}{}.fst", cosimulation.folder, core, layer.number,
                       name.empty() ? "" : "_", name);
}

}  // namespace dlavp::rtl
