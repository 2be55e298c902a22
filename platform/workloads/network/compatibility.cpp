#include "dlavp/platform/workloads/network/compatibility.h"

#include <algorithm>

#include "dlavp/platform/workloads/network/plan.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {
namespace {

std::string config_label(const arch::Config& config) {
    const char* name = arch::preset_name(config);
    return name != nullptr ? name : "a custom configuration";
}

std::string differences_between(const arch::Config& compiled, const arch::Config& present) {
    std::vector<std::string> differences;
    for (const arch::Parameter& p : arch::parameters) {
        if (compiled.*p.member == present.*p.member) continue;
        differences.push_back(fmt::format("{} is {}, not {}", p.name, present.*p.member, compiled.*p.member));
    }
    return join(differences, "; ");
}

/// A write beyond its memory entry would damage other entries, or the firmware.
void check_layer_fits(const loadable::Loadable& loadable, const loadable::HardwareLayer& layer,
                      const arch::Config& config) {
    const auto unfit = [&](const char* why) {
        refuse(loadable.name,
               "layer {} {} on {}; the file is damaged, or platform.nvdla.config is not the one it was compiled for",
               layer.name, why, config_label(config));
    };
    const arch::Pipeline pipeline = layer.job.pipeline;
    if ((pipeline == arch::Pipeline::bdma && !config.bdma) || (pipeline == arch::Pipeline::rubik && !config.rubik)) {
        unfit("needs an engine that only nv_full has, so cannot run");
    }
    arch::for_each_region(config, layer.job, [&](arch::Role role, const arch::Region& range) {
        if (role == arch::Role::output && !is_inside(loadable.program, range)) unfit("would write outside its memory");
    });
}

}  // namespace

void check_compatible(const loadable::Loadable& loadable, const arch::Config& config) {
    const loadable::Program& program = loadable.program;
    if (program.config != config) {
        refuse(loadable.name,
               "it was compiled for {}, but the platform has {} ({}); compile it again, or set platform.nvdla.config",
               config_label(program.config), config_label(config), differences_between(program.config, config));
    }
    for_each_task(program, [&](const loadable::Task& task) {
        for (const loadable::HardwareLayer& layer : task.layers) check_layer_fits(loadable, layer, config);
    });
    for (const auto* tensors : {&program.inputs, &program.outputs}) {
        for (const loadable::StoredTensor& tensor : *tensors) {
            for (const loadable::View& view : tensor.views) {
                if (is_inside(program, view.region())) continue;
                refuse(loadable.name,
                       "tensor '{}' does not fit its memory in the layout of {}; set platform.nvdla.config to the "
                       "configuration that it was compiled for",
                       tensor.name, config_label(config));
            }
        }
    }
}

std::string layout_warning(const loadable::Loadable& loadable, const arch::Config& config) {
    if (loadable.ours) return "";
    const auto same_layout = [&](const arch::Preset& preset) {
        const arch::Config& known = preset.config;
        return known.atomic_c == config.atomic_c && known.atomic_k == config.atomic_k &&
               known.memory_atom == config.memory_atom;
    };
    if (std::ranges::none_of(arch::presets, same_layout)) {
        return loadable.name +
               ": its weights are laid out for one MAC array, and no preset has this one; unless it was "
               "compiled for it, the outputs are wrong";
    }
    for (const loadable::StoredTensor& tensor : loadable.program.outputs) {
        const loadable::Layout& layout = tensor.views.at(0).layout;
        if (layout.size.positions() * layout.size.channels == 1) continue;
        if (layout.line_stride == layout.size.width * config.memory_atom) continue;
        return fmt::format(
            "{}: the lines of output '{}' are not packed as on {}; was it compiled for another "
            "configuration?",
            loadable.name, tensor.name, config_label(config));
    }
    return "";
}

}  // namespace dlavp::platform
