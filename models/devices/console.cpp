#include "dlavp/models/devices/console.h"

#include "dlavp/firmware/abi/memory_map.h"

namespace dlavp::devices {

bool Console::write(std::uint64_t offset, std::uint32_t value) {
    if (offset != DLAVP_CONSOLE_DATA) return false;
    chip_.print(static_cast<char>(value));
    return true;
}

DLAVP_DEVICE(console, Console);

}  // namespace dlavp::devices
