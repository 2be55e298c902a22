#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

#include "dlavp/models/nvdla/arch/operation/common.h"
#include "dlavp/support/files.h"

namespace dlavp::compiler::schedule {

/// An index into a list of buffers. A root tensor's buffer has the tensor's number.
using BufferId = std::uint32_t;

// Until emission an address is a buffer's number and an offset into it, so that buffers can be placed last.
constexpr arch::Location start_of(BufferId buffer) { return {.address = std::uint64_t{buffer} << 32}; }
constexpr BufferId buffer_of(arch::Location at) { return static_cast<BufferId>(at.address >> 32); }
constexpr std::uint32_t offset_of(arch::Location at) { return static_cast<std::uint32_t>(at.address); }

/// Enough for weights and images on every configuration.
inline constexpr std::uint32_t buffer_alignment = 256;
/// Of one buffer, and of one pool.
inline constexpr std::uint64_t most_buffer_bytes = std::uint64_t{1} << 31;

struct Buffer {
    enum class Use : std::uint8_t {
        unused,
        activation,
        host_data,  ///< an activation that the host touches, which stays in DRAM
        constant,
        input,
        output,
    };

    std::string_view name{};
    Use use = Use::unused;
    std::uint64_t bytes = 0;
    std::shared_ptr<const Bytes> content{};

    /// Its memory is free for others outside its lifetime.
    bool is_temporary() const { return use == Use::activation || use == Use::host_data; }
};

}  // namespace dlavp::compiler::schedule
