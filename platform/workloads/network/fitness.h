#pragma once

#include "dlavp/platform/workloads/network/runner.h"

namespace dlavp::platform {

/// Throws InputError if the loadable is for other hardware: as it says itself, or as its descriptors show.
void check_fitness(const loadable::Loadable& loadable, const arch::Config& config);

/// NVIDIA's loadables name no configuration, but their strides can raise a doubt. Empty if they do not.
std::string doubt_about(const loadable::Loadable& loadable, const arch::Config& config);

}  // namespace dlavp::platform
