#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "dlavp/models/bus/range.h"

namespace dlavp::bus {

struct StallEvent {
    const char* cause = "";
    std::uint64_t cycles = 0;
};

struct TrafficEvent {
    std::uint64_t read_bytes = 0;
    std::uint64_t write_bytes = 0;
};

/// One hardware layer on one core. Times are cycles of the NVDLA clock.
struct LayerEvent {
    std::uint32_t core = 0;
    std::uint64_t number = 0;  ///< counts the core's layers from 0, in the order in which they became fully enabled
    const char* engine = "";   ///< conv+sdp, conv+sdp+pdp, sdp, sdp+pdp, pdp, cdp, bdma or rubik
    std::uint32_t group = 0;   ///< the register group of its last engine
    std::vector<Access> accesses{};

    std::uint64_t start = 0;
    std::uint64_t enabled = 0;         ///< when its last unit was
    std::uint64_t end = 0;             ///< when its last done bit was set
    std::uint64_t work = 0;            ///< with the stalls, adds up to end - start
    std::vector<StallEvent> stalls{};  ///< every cause, always in one order; none if the layer was not timed

    TrafficEvent dram{};
    TrafficEvent sram{};
    std::uint64_t macs = 0;  ///< those that the result needs, so without the array's idle cells
    bool validated = true;   ///< false if it uses a feature that is timed from the documents alone
    std::optional<std::uint64_t> rtl_cycles{};
};

struct RegisterEvent {
    std::uint32_t core = 0;
    std::uint64_t cycle = 0;
    const char* unit = "";
    const char* name = "";
    std::uint32_t value = 0;
    bool write = false;
    std::optional<std::uint32_t> program_counter{};
};

/// What the cores of one system have done.
class EventLog {
public:
    static constexpr std::size_t kept_registers = 12;
    static constexpr std::size_t kept_warnings = 100;

    /// Turn it off once the layers of interest have run, so that the log does not grow with the data set.
    void set_recording(bool on) { recording_ = on; }
    bool recording() const { return recording_; }

    void add(LayerEvent layer);
    void add(const RegisterEvent& access) { registers_[register_accesses_++ % kept_registers] = access; }
    /// Something that the hardware tolerates but that is probably not meant. Repeats are dropped.
    void warn(const std::string& warning);

    /// In the order in which they ended.
    const std::vector<LayerEvent>& layers() const { return layers_; }
    void clear_layers() { layers_.clear(); }
    const std::vector<std::string>& warnings() const { return warnings_; }
    std::uint64_t register_accesses() const { return register_accesses_; }

    /// The last register accesses as lines to append to a fault's message, each led by a line break.
    std::string recent_registers() const;

private:
    bool recording_ = true;
    std::vector<LayerEvent> layers_;
    std::array<RegisterEvent, kept_registers> registers_{};
    std::uint64_t register_accesses_ = 0;
    std::vector<std::string> warnings_;
};

}  // namespace dlavp::bus
