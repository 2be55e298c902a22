#pragma once

#include "dlavp/platform/soc/soc.h"
#include "dlavp/platform/workloads/linux/device_tree.h"

namespace dlavp::platform {

/// These are the images that boot Linux. The initramfs has our init, the command and the user's files in it.
struct Guest {
    Bytes sbi{};
    Bytes kernel{};
    Bytes initramfs{};
    std::string arguments{};
    bus::Time timeout = 0;

    std::string digest() const;
};

/// These read and check the files of `spec.host.guest`, and throw InputError. The second has our runtime as its
/// command, which finds its work at `boot_block`.
Guest open_guest(const SocSpec& spec);
Guest open_guest_with_runner(const SocSpec& spec, std::uint64_t boot_block);

/// Returns the device tree that `boot` passes on.
Bytes device_tree(const Guest& guest, const SocSpec& spec, const Soc& soc);

/// Simulates until the command ends, and returns its status. Throws SimulationFault for a panic or a hang too.
std::uint32_t boot(const Guest& guest, const SocSpec& spec, Soc& soc);

}  // namespace dlavp::platform
