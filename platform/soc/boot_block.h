#pragma once

#include "dlavp/firmware/abi/boot.h"
#include "dlavp/platform/soc/soc.h"

namespace dlavp::platform {

/// Describes the system, with no workloads and no heap.
dlavp_boot boot_block(const SocSpec& spec);

/// For a user's firmware: stores the boot block after the image, with the rest of DRAM as its heap, and returns its
/// address. Throws InputError if there is no room.
std::uint32_t write_boot_block(Soc& system, const SocSpec& spec, const cpu_host::ElfImage& firmware);

}  // namespace dlavp::platform
