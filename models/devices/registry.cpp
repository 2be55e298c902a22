#include "dlavp/models/devices/registry.h"

#include <dlfcn.h>

#include <filesystem>

#include "dlavp/support/error.h"
#include "dlavp/support/table.h"
#include "dlavp/support/text.h"

#define DLAVP_BUILT_IN(type) extern "C" const dlavp::devices::DeviceType dlavp_device_##type;
#include "built_in_devices.def"
#undef DLAVP_BUILT_IN

namespace dlavp::devices {
namespace {

const DeviceType& find_built_in(const std::string& wanted) {
    const std::pair<const char*, const DeviceType*> built_in[] = {
#define DLAVP_BUILT_IN(type) {#type, &dlavp_device_##type},
#include "built_in_devices.def"
#undef DLAVP_BUILT_IN
    };
    std::vector<std::string> names;
    for (const auto& [name, type] : built_in) {
        if (name == wanted) return *type;
        names.emplace_back(name);
    }
    refuse("platform.devices", "no device of type '{}' is built in, only {}; name the 'library' that has it",
           printable(wanted), join(names, ", "));
}

std::string systemc_version_text(std::uint32_t version) {
    return fmt::format("{}.{}.{}", version >> 16, version >> 8 & 0xff, version & 0xff);
}

/// The library stays loaded, because the kernel keeps pointers to its code until the process ends.
const DeviceType& find_in_library(const std::string& wanted, const std::string& path) {
    void* library = ::dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL);
    if (library == nullptr) {
        refuse(path, "cannot load this device library ({}); build it as a shared library, against dlavp::devices",
               ::dlerror());
    }
    const auto* type = static_cast<const DeviceType*>(::dlsym(library, ("dlavp_device_" + wanted).c_str()));
    if (type == nullptr) {
        refuse(path, "this library has no device of type '{0}'; correct 'type', or add DLAVP_DEVICE({0}, YourClass)",
               printable(wanted));
    }
    constexpr DeviceType ours;
    if (type->version != ours.version) {
        refuse(path, "it was built for version {} of the device interface, and this is version {}; build it again",
               type->version, ours.version);
    }
    if (type->systemc_version != ours.systemc_version) {
        refuse(path, "it was built with SystemC {}, and this program with {}; build it again with that",
               systemc_version_text(type->systemc_version), systemc_version_text(ours.systemc_version));
    }
    if (type->kernel() != sc_core::sc_get_curr_simcontext()) {
        refuse(path, "it has a SystemC kernel of its own; link it and this program to one shared SystemC library");
    }
    return *type;
}

}  // namespace

const DeviceType& find_device_type(const std::string& type, const std::string& library) {
    return library.empty() ? find_built_in(type) : find_in_library(type, library);
}

}  // namespace dlavp::devices
