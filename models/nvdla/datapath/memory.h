#pragma once

#include <cstdint>
#include <span>

#include "dlavp/models/nvdla/arch/operation/common.h"

namespace dlavp::datapath {

/// The memories behind a core's ports, without time. `read` and `write` throw for an address that is not there.
class Memory {
public:
    virtual ~Memory() = default;

    /// The fast path: where all `bytes` lie on the host, or null. The pointer is used only until the datapath returns.
    virtual std::uint8_t* direct(arch::Location at, std::uint64_t bytes, bool for_writing) = 0;
    virtual void read(arch::Location at, std::span<std::uint8_t> bytes) = 0;
    virtual void write(arch::Location at, std::span<const std::uint8_t> bytes) = 0;
};

}  // namespace dlavp::datapath
