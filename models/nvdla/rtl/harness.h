#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "dlavp/models/nvdla/arch/registers.h"
#include "dlavp/models/nvdla/rtl/axi_target.h"
#include "dlavp/models/nvdla/rtl/plugin.h"

namespace dlavp::rtl {

/// A design with its register bus and memory ports served, cycle by cycle. It knows no SystemC: whoever steps it says
/// what a cycle means.
class Harness {
public:
    /// Resets the design, and waits until its convolution buffer has been cleared.
    Harness(Plugin plugin, const arch::Config& config);

    Plugin& plugin() { return plugin_; }

    /// From now on bursts go to `backing`, and the next cycle has the number `now`.
    void attach(const Backing& backing, Cycles now);
    Cycles now() const { return now_; }
    void step();
    void reply(std::uint64_t tag, const timing::Reply& reply);

    /// Puts an access on the register bus. It is open until the design has taken a write, or answered a read.
    void begin_access(std::uint32_t address, const std::uint32_t* written);
    bool access_open() const { return access_start_.has_value(); }
    std::uint32_t answer() const { return answer_; }

    bool interrupting() const { return pins_.interrupt; }
    bool memory_idle() const { return dbb_.idle() && sram_.idle(); }
    /// Since the design last touched a port.
    Cycles quiet_cycles() const { return now_ - last_activity_; }
    /// What has been moved since the last call, in an otherwise empty report.
    timing::LayerReport take_traffic();

private:
    void step_register_bus();
    std::uint32_t read(arch::Register reg);

    Plugin plugin_;
    arch::Config config_;
    dlavp_rtl_pins pins_{};
    AxiTarget dbb_;
    AxiTarget sram_;
    Backing backing_;
    Cycles now_ = 0;
    Cycles last_activity_ = 0;
    std::optional<Cycles> access_start_;
    std::uint32_t answer_ = 0;
    timing::LayerReport taken_;
};

/// How long a design may leave its ports alone during a job before it counts as hung.
Cycles hang_timeout(const arch::Config& config, const arch::Job& job);

}  // namespace dlavp::rtl
