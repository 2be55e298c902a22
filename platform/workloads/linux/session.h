#pragma once

#include "dlavp/platform/worker/channel.h"

namespace dlavp::platform {

/// Receives a chip and a Guest. Sends the device tree, and then the console's text, even before a fault. Then sends the
/// measurements, whose one inference is the command, with a FirmwareRun and the files of out/ by name.
void simulate_linux(Channel& channel);

}  // namespace dlavp::platform
