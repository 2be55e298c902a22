#pragma once

#include <deque>
#include <memory>
#include <string>

#include "dlavp/models/nvdla/core/interposer.h"
#include "dlavp/models/nvdla/rtl/cfg_writer.h"
#include "dlavp/models/nvdla/rtl/cosimulation.h"

namespace dlavp::rtl {

/// Writes the first run of each chosen layer into one .cfg trace, with what it read and the CRC of what it wrote.
class TraceExport final : public core::Interposer {
public:
    TraceExport(const core::CoreSpec& core, const Cosimulation& cosimulation);

    void submit(const core::EnabledLayer& layer) override;
    void finished(const core::EnabledLayer& layer, const core::Outcome& outcome) override;

private:
    struct Capture {
        std::uint64_t number = 0;
        RecordedLayer recorded{};
        bool complete = false;
    };

    void copy_region(const arch::Region& region, Overlay& to) const;

    arch::Config config_;
    LayerChoice choice_;
    LayerProgrammer programmer_;
    CfgWriter writer_;
    std::deque<Capture> captures_;  ///< Layers may finish out of turn, and are written in turn.
};

}  // namespace dlavp::rtl
