#pragma once

#include <set>
#include <string>
#include <utility>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/rtl/layer_programmer.h"
#include "dlavp/models/nvdla/rtl/overlay.h"

namespace dlavp::rtl {

struct RecordedLayer {
    std::string title{};
    RegisterWrites writes{};
    Overlay inputs{};
    Overlay outputs{};
};

/// Writes FOLDER/trace.cfg and its data files. The trace is complete after each layer, so a run that faults leaves the
/// layers before the fault. It loads only what its own earlier layers have not left in memory.
class CfgWriter {
public:
    CfgWriter(std::string folder, const arch::Config& config) : folder_(std::move(folder)), config_(config) {}

    /// Throws InputError if a file cannot be written.
    void add(const RecordedLayer& layer);

private:
    std::string header() const;
    std::string clear_fresh_pages(const arch::Region& region);
    std::string load_changes(const Overlay& inputs);
    std::string check(const arch::Region& output);
    void append(const std::string& text) const;

    std::string folder_;
    arch::Config config_;
    Overlay image_;  ///< This is the player's memory after the trace so far.
    std::set<std::pair<arch::Ram, std::uint64_t>> cleared_pages_;
    std::uint32_t layers_ = 0;
    std::uint32_t loads_ = 0;
    std::uint32_t checks_ = 0;
};

}  // namespace dlavp::rtl
