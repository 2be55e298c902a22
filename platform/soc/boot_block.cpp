#include "dlavp/platform/soc/boot_block.h"

#include <algorithm>
#include <cstring>

#include "dlavp/firmware/abi/stored_config.h"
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
    boot.dram_bytes = static_cast<std::uint32_t>(host_dram_bytes(spec));
    boot.sram_bytes = static_cast<std::uint32_t>(spec.sram.size);
    boot.config = abi::to_version_1(spec.config);
    boot.latest_version = DLAVP_BOOT_LATEST_VERSION;
    boot.whole_dram_bytes = spec.dram.size;
    for (const arch::Parameter& parameter : arch::parameters) {
        boot.parameters[boot.parameter_count++] = abi::tagged_value(spec.config, parameter);
    }
    return boot;
}

std::uint32_t write_boot_block(Soc& system, const SocSpec& spec, const cpu_host::ElfImage& firmware) {
    constexpr std::uint32_t alignment = 256;
    constexpr std::uint64_t room = arch::align_up(sizeof(dlavp_boot), alignment);
    const std::uint64_t address = arch::align_up(std::max<std::uint64_t>(firmware.end(), DLAVP_DRAM_BASE), alignment);
    const std::uint64_t end = DLAVP_DRAM_BASE + host_dram_bytes(spec);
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
