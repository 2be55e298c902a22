#include "dlavp/models/nvdla/rtl/plugin.h"

#include <dlfcn.h>

#include "dlavp/support/error.h"
#include "dlavp/support/files.h"

namespace dlavp::rtl {
namespace {

/// The library stays loaded: Verilator's run time leaves destructors behind that run at exit.
const dlavp_rtl_plugin* open_plugin(const std::string& path, const arch::Config& config) {
    const std::string file = path.find('/') == std::string::npos ? "./" + path : path;
    void* library = ::dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        refuse(path, "cannot load this RTL plug-in ({}); build one with dlavp_rtl_plugin()", ::dlerror());
    }
    const auto entry = reinterpret_cast<decltype(&dlavp_rtl_plugin_entry)>(::dlsym(library, "dlavp_rtl_plugin_entry"));
    if (entry == nullptr) refuse(path, "this library is no RTL plug-in; build one with dlavp_rtl_plugin()");
    const dlavp_rtl_plugin* plugin = entry();
    if (plugin->version != DLAVP_RTL_VERSION) {
        refuse(path, "the plug-in has version {} of the interface, and this program version {}; build it again",
               plugin->version, DLAVP_RTL_VERSION);
    }
    if (plugin->bus_bytes != config.bus_bytes()) {
        refuse(path,
               "the design's memory port is {} bytes wide, and the configuration's {}; name the configuration "
               "that the design was built for",
               plugin->bus_bytes, config.bus_bytes());
    }
    if (config.sram_port && !plugin->has_sram_port) {
        refuse(path,
               "the configuration has an SRAM port and the design has none; give dlavp_rtl_plugin() an "
               "SRAM_PREFIX, or set sram_port to false");
    }
    return plugin;
}

}  // namespace

std::uint32_t engines_of(const arch::Job& job) {
    const auto if_used = [](bool used, dlavp_rtl_engine engine) { return used ? std::uint32_t{engine} : 0; };
    return if_used(job.has_conv(), DLAVP_RTL_CONV) | if_used(job.has_sdp(), DLAVP_RTL_SDP) |
           if_used(job.has_pdp(), DLAVP_RTL_PDP) | if_used(job.pipeline == arch::Pipeline::cdp, DLAVP_RTL_CDP) |
           if_used(job.pipeline == arch::Pipeline::bdma, DLAVP_RTL_BDMA) |
           if_used(job.pipeline == arch::Pipeline::rubik, DLAVP_RTL_RUBIK);
}

Plugin::Plugin(const std::string& path, const arch::Config& config)
    : path_(path), interface_(open_plugin(path, config)), design_(interface_->create(), interface_->destroy) {}

bool Plugin::is_whole(const arch::Config& config) const {
    return has(DLAVP_RTL_CONV | DLAVP_RTL_SDP | DLAVP_RTL_PDP | DLAVP_RTL_CDP) &&
           (!config.bdma || has(DLAVP_RTL_BDMA)) && (!config.rubik || has(DLAVP_RTL_RUBIK));
}

void Plugin::start_recording(const std::string& file) {
    write_file(file, "");  // Makes the folder, and explains a failure better than Verilator does.
    if (!interface_->record(design_.get(), file.c_str())) refuse(file, "cannot write a waveform here");
}

}  // namespace dlavp::rtl
