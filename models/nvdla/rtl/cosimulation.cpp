#include "dlavp/models/nvdla/rtl/cosimulation.h"

#include <fnmatch.h>

#include <algorithm>

#include "dlavp/models/nvdla/rtl/layer_router.h"
#include "dlavp/models/nvdla/rtl/trace_export.h"
#include "dlavp/models/nvdla/rtl/whole_core.h"
#include "dlavp/support/error.h"

namespace dlavp::rtl {
namespace {

std::unique_ptr<core::Interposer> make_driver(const core::CoreSpec& core, const Cosimulation& cosimulation) {
    Plugin plugin(cosimulation.plugin, core.config);
    if (!cosimulation.waveforms.empty() && !plugin.can_record()) {
        refuse(plugin.path(), "the design was built without waveforms; give dlavp_rtl_plugin() the option WAVEFORMS");
    }
    const bool whole = plugin.is_whole(core.config) && cosimulation.layers.empty() && !cosimulation.lockstep;
    if (whole && core.mode != core::Mode::functional) {
        return std::make_unique<WholeCore>(core, cosimulation, std::move(plugin));
    }
    return std::make_unique<LayerRouter>(core, cosimulation, std::move(plugin));
}

}  // namespace

bool LayerChoice::matches(const std::string& name) const {
    return std::ranges::any_of(patterns, [&](const std::string& pattern) {
        return pattern == name || ::fnmatch(pattern.c_str(), name.c_str(), 0) == 0;
    });
}

void add_cosimulation(core::CoreSpec& core, const Cosimulation& cosimulation) {
    core.interposers = [cosimulation](const core::CoreSpec& spec) {
        std::vector<std::unique_ptr<core::Interposer>> interposers;
        if (!cosimulation.exported.empty() && !cosimulation.folder.empty()) {
            interposers.push_back(std::make_unique<TraceExport>(spec, cosimulation));
        }
        if (!cosimulation.plugin.empty()) interposers.push_back(make_driver(spec, cosimulation));
        return interposers;
    };
}

}  // namespace dlavp::rtl
