#pragma once

#include "dlavp/firmware/loadable/host/read.h"

namespace dlavp::loadable {

/// Makes sure that the platform and the firmware can follow the program's views and host steps without leaving their
/// regions. The core checks hardware layers itself. Throws Malformed.
void check_host_accesses(const Loadable& loadable);

}  // namespace dlavp::loadable
