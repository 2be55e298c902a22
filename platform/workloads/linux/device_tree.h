#pragma once

#include "dlavp/platform/soc/soc_spec.h"
#include "dlavp/support/files.h"

namespace dlavp::platform {

struct MemorySpan {
    std::uint64_t address = 0;
    std::uint64_t bytes = 0;

    std::uint64_t end() const { return address + bytes; }
};

/// Linux has the first half of what 32 bits reach of the DRAM, and the second is reserved for the cores' buffers. With
/// 2 GiB that is the range which NVIDIA's driver claims.
MemorySpan kernel_memory(const SocSpec& spec);
MemorySpan reserved_memory(const SocSpec& spec);

std::uint64_t host_hertz(const SocSpec& spec);

/// Returns the flattened tree of an rv64gc chip. `register_bytes` has an entry for each of `spec.devices`.
Bytes device_tree(const SocSpec& spec, std::span<const std::uint64_t> register_bytes, const std::string& arguments,
                  MemorySpan initramfs);

}  // namespace dlavp::platform
