#pragma once

#include <optional>
#include <span>
#include <string>

#include "dlavp/models/dram/storage.h"
#include "dlavp/models/nvdla/arch/operation.h"
#include "dlavp/platform/traces/replay/trace_data.h"

namespace dlavp::platform {

/// zlib's CRC-32 of the range that a command checks.
std::uint32_t range_crc(dram::Storage& memory, const TraceCommand& command);

/// Describes the first byte of that range that differs from `expected`, as an element of the last job that wrote it.
std::optional<std::string> first_difference(dram::Storage& memory, const TraceCommand& command,
                                            const DataFile& expected, const arch::Config& config,
                                            std::span<const arch::Job> jobs);

}  // namespace dlavp::platform
