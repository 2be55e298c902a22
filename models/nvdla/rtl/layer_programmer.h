#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "dlavp/models/nvdla/core/layer.h"
#include "dlavp/models/nvdla/core/register_layout.h"

namespace dlavp::rtl {

/// The register writes that run one layer on an idle core.
struct RegisterWrites {
    arch::Job job{};  ///< It is changed to fetch what that core's CBUF does not hold.
    std::vector<arch::RegisterValue> setup{};
    std::vector<arch::RegisterValue> enables{};  ///< They go from the back of the pipeline to the front.
    arch::Done last_done = arch::Done::sdp;
    std::uint32_t last_group = 0;
};

/// Makes the register writes for a second core that runs some of the first one's layers, one at a time. It keeps track
/// of that core's register groups and convolution buffer, so it must be told of every layer, in order.
class LayerProgrammer {
public:
    explicit LayerProgrammer(const arch::Config& config) : config_(config), layout_(config) {}

    RegisterWrites program(const core::EnabledLayer& layer);
    void skip(const core::EnabledLayer& layer) { holds_last_conv_ = holds_last_conv_ && !layer.job.has_conv(); }

private:
    void add_unit(RegisterWrites& writes, const core::Programming& registers, arch::Unit unit);
    void add_bdma(RegisterWrites& writes);

    arch::Config config_;
    core::RegisterLayout layout_;
    std::array<std::uint32_t, arch::unit_count> next_groups_{};
    bool holds_last_conv_ = false;
};

}  // namespace dlavp::rtl
