#include "dlavp/platform/soc/boot_block.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "dlavp/models/nvdla/arch/layout.h"
#include "dlavp/support/error.h"
#include "dlavp/support/text.h"

namespace dlavp::platform {

dlavp_boot boot_block(const SocSpec& spec) {
    dlavp_boot boot{};
    boot.magic = DLAVP_BOOT_MAGIC;
    boot.version = DLAVP_BOOT_VERSION;
    boot.cores = spec.cores;
    boot.has_link = spec.link.has_value();
    boot.dram_bytes = static_cast<std::uint32_t>(spec.dram.size);
    boot.sram_bytes = static_cast<std::uint32_t>(spec.sram.size);
    boot.config = std::bit_cast<dlavp_config>(spec.config);
    return boot;
}

std::uint32_t write_boot_block(Soc& system, const SocSpec& spec, const cpu_host::ElfImage& firmware) {
    constexpr std::uint32_t room = 256;
    static_assert(sizeof(dlavp_boot) <= room);
    const std::uint64_t address = arch::align_up(std::max<std::uint64_t>(firmware.end(), DLAVP_DRAM_BASE), room);
    const std::uint64_t end = DLAVP_DRAM_BASE + spec.dram.size;
    if (address + room > end) {
        refuse(firmware.name, "it leaves no room for the boot block in {} of DRAM; raise platform.dram.size",
               size_text(spec.dram.size));
    }
    dlavp_boot boot = boot_block(spec);
    boot.heap = {static_cast<std::uint32_t>(address + room), static_cast<std::uint32_t>(end - address - room)};
    std::memcpy(system.memory(address, sizeof boot).data(), &boot, sizeof boot);
    return static_cast<std::uint32_t>(address);
}

}  // namespace dlavp::platform
