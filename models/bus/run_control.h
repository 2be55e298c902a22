#pragma once

#include <cstdint>
#include <string>

namespace dlavp::bus {

/// What a device may ask of the processor that is accessing it.
class RunControl {
public:
    /// Ends the simulation with this status.
    virtual void exit(std::uint32_t status) = 0;
    /// Restarts the count towards the instruction limit.
    virtual void note_progress() = 0;
    /// Says whether a host operator is running, whose time may be scaled.
    virtual void set_in_operator(bool inside) = 0;
    /// Reads a C string of the firmware's, as printable text of at most 1,000 characters.
    virtual std::string read_string(std::uint64_t address) = 0;

protected:
    ~RunControl() = default;
};

}  // namespace dlavp::bus
