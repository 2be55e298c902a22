#pragma once

#include "dlavp/platform/workloads/network/runner.h"

namespace dlavp::platform {

/// Throws InputError if the loadable is for other hardware: as it says itself, or as its descriptors show.
void check_compatible(const loadable::Loadable& loadable, const arch::Config& config);

/// NVIDIA's loadables name no configuration, but their strides can suggest another. Returns an empty
/// text if they do not.
std::string layout_warning(const loadable::Loadable& loadable, const arch::Config& config);

}  // namespace dlavp::platform
