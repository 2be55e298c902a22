#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "dlavp/firmware/abi/memory_map.h"

namespace dlavp::devices {

/// The platform's side of the control device in memory_map.h. Calls come at the host's present time, and may read and
/// write memory. Whatever they throw ends the simulation and is passed on unchanged.
class ControlListener {
public:
    using Arguments = std::array<std::uint32_t, DLAVP_CONTROL_ARGUMENTS>;

    virtual ~ControlListener() = default;

    virtual void inference_started(std::uint32_t /*which*/) {}
    virtual void inference_ended(std::uint32_t /*which*/) {}
    virtual void operator_started(std::uint32_t /*which*/) {}
    virtual void operator_ended(std::uint32_t /*which*/) {}
    virtual void region_started(const std::string& /*name*/) {}
    virtual void region_ended(const std::string& /*name*/) {}
    virtual std::uint32_t next_sample(std::uint32_t /*slot*/) { return DLAVP_NO_SAMPLE; }
    virtual std::uint32_t call(std::uint32_t /*service*/, const Arguments& /*arguments*/) { return 0; }

    /// While this holds, the UART asks now and then for what the user has typed.
    virtual bool has_terminal() const { return false; }
    virtual std::string typed() { return {}; }
    /// The UART has sent this letter.
    virtual void shown(char /*letter*/) {}
};

}  // namespace dlavp::devices
