#pragma once

#include <functional>
#include <memory>

#include "dlavp/models/nvdla/core/executor.h"
#include "dlavp/models/nvdla/rtl/cosimulation.h"
#include "dlavp/models/nvdla/rtl/harness.h"
#include "dlavp/models/nvdla/rtl/layer_programmer.h"
#include "dlavp/models/nvdla/rtl/overlay.h"

namespace dlavp::rtl {

/// A layer's run on a private view of memory.
struct TrialRun {
    std::unique_ptr<Overlay> written{};
    std::uint64_t cycles = 0;
};

/// Runs single layers on a design. It programs them itself, so the design may lack engines and miss layers. Tell it of
/// every layer, in order, through one of its three calls.
class LayerRunner : private timing::MemoryPort {
public:
    LayerRunner(const core::CoreSpec& core, Cosimulation cosimulation, Plugin plugin);

    /// Whether the design has all the job's engines, and whether it has at least its PDP.
    bool covers(const arch::Job& job) { return harness_.plugin().has(engines_of(job)); }
    bool covers_pooling(const arch::Job& job) { return job.has_pdp() && harness_.plugin().has(DLAVP_RTL_PDP); }

    void skip(const core::EnabledLayer& layer) { programmer_.skip(layer); }
    /// Runs a covered layer from cycle `now`, calling `tick` after each cycle. Programming it takes no time.
    core::Outcome run(const core::EnabledLayer& layer, const Backing& backing, Cycles now,
                      const std::function<void()>& tick);
    /// Runs what the design covers of a layer in no time, and leaves `memory` as it is.
    TrialRun try_out(const core::EnabledLayer& layer, datapath::Memory& memory);

    void reply(std::uint64_t tag, const timing::Reply& reply) { harness_.reply(tag, reply); }

private:
    /// The fixed-latency memory of a trial run.
    void issue(const timing::Chunk& chunk, Cycles now) override;
    void write(arch::RegisterValue value, const std::function<void()>& tick);
    void await_interrupt(const core::EnabledLayer& layer, const std::function<void()>& tick);

    arch::Config config_;
    std::uint32_t core_;
    Cosimulation cosimulation_;
    Harness harness_;
    LayerProgrammer programmer_;
};

}  // namespace dlavp::rtl
