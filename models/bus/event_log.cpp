#include "dlavp/models/bus/event_log.h"

#include <fmt/core.h>

#include <algorithm>

namespace dlavp::bus {

void EventLog::warn(const std::string& warning) {
    if (warnings_.size() < kept_warnings && std::find(warnings_.begin(), warnings_.end(), warning) == warnings_.end()) {
        warnings_.push_back(warning);
    }
}

std::string EventLog::recent_registers() const {
    if (register_accesses_ == 0) return "\nNo register has been accessed.";
    std::string text = "\nLast register accesses:";
    const std::uint64_t first = register_accesses_ - std::min<std::uint64_t>(register_accesses_, kept_registers);
    for (std::uint64_t i = first; i < register_accesses_; ++i) {
        const RegisterEvent& access = registers_[i % kept_registers];
        text += fmt::format("\n  cycle {:>8}  ", access.cycle);
        if (access.program_counter) text += fmt::format("pc {:#010x}  ", *access.program_counter);
        text += fmt::format("core {}  {} {}.{} = {:#x}", access.core, access.write ? "write" : "read ", access.unit,
                            access.name, access.value);
    }
    return text;
}

}  // namespace dlavp::bus
