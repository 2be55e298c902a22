#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "dlavp/models/nvdla/arch/config.h"
#include "dlavp/models/nvdla/arch/operation/common.h"

// Register traces, in either of NVIDIA's two languages.

namespace dlavp::platform {

inline constexpr std::uint64_t largest_trace_file = std::uint64_t{1} << 30;
inline constexpr std::uint64_t largest_trace_range = std::uint64_t{1} << 30;

struct TraceCommand {
    enum class Kind : std::uint8_t {
        zero,       ///< `size` bytes `at`
        load,       ///< `file` to `at`; at most `size` bytes of it
        write,      ///< `value` to `reg`
        poll,       ///< `reg` until its bits under `mask` are `value`
        take_done,  ///< This waits for the done bit `mask`, and clears it.
        await_pin,
        check_crc,   ///< `size` bytes `at` must have the CRC `value`; `file`, if it exists, has the expected bytes
        check_file,  ///< The bytes must be those of `file`.
    };

    Kind kind = Kind::write;
    std::uint32_t line = 0;
    std::uint32_t reg = 0;  ///< This is a byte address in the configuration's map.
    std::uint32_t mask = UINT32_MAX;
    std::uint32_t value = 0;
    arch::Location at{};
    std::uint64_t size = 0;
    std::string file{};  ///< It is relative to the trace.
};

enum class TraceLanguage : std::uint8_t { cfg, txn };

struct Trace {
    std::string path{};
    TraceLanguage language = TraceLanguage::cfg;
    std::vector<TraceCommand> commands{};
};

/// Goes by the file's extension. All of these throw InputError with the line and the cause.
TraceLanguage trace_language(const std::string& path);
Trace read_trace(const std::string& path, const arch::Config& config);
Trace parse_cfg(std::string_view text, const std::string& path, const arch::Config& config);
Trace parse_txn(std::string_view text, const std::string& path, const arch::Config& config);

}  // namespace dlavp::platform
