#include "dlavp/models/devices/power_switch.h"

#include "dlavp/support/error.h"

namespace dlavp::devices {

bool PowerSwitch::write(std::uint64_t offset, std::uint32_t value) {
    if (offset != 0) return false;
    const std::uint32_t command = value & UINT16_MAX;
    if (command == restart) throw SimulationFault("the software reset the chip, as a kernel does when it panics");
    if (command == pass) host_.exit(0);
    if (command == fail) host_.exit(std::max(value >> 16, 1U));
    return true;
}

DLAVP_DEVICE(power_switch, PowerSwitch);

}  // namespace dlavp::devices
