#pragma once

#include "dlavp/models/nvdla/arch/operation/cdp.h"
#include "dlavp/models/nvdla/arch/operation/convolution.h"
#include "dlavp/models/nvdla/arch/operation/movers.h"
#include "dlavp/models/nvdla/arch/operation/pdp.h"
#include "dlavp/models/nvdla/arch/operation/sdp.h"

namespace dlavp::arch {

/// The ways in which engines are joined without going through memory.
enum class Pipeline : uint8_t { conv_sdp, conv_sdp_pdp, sdp, sdp_pdp, pdp, cdp, bdma, rubik };

/// One hardware layer: a pipeline and a descriptor for each engine in it. The other descriptors mean nothing.
struct Job {
    Pipeline pipeline = Pipeline::conv_sdp;
    Convolution conv{};
    Sdp sdp{};
    Pdp pdp{};
    Cdp cdp{};
    Bdma bdma{};
    Rubik rubik{};

    constexpr bool operator==(const Job&) const = default;

    constexpr bool has_conv() const { return pipeline == Pipeline::conv_sdp || pipeline == Pipeline::conv_sdp_pdp; }
    constexpr bool has_sdp() const { return has_conv() || sdp_reads_memory(); }
    constexpr bool has_pdp() const { return sdp_feeds_pdp() || pipeline == Pipeline::pdp; }
    constexpr bool sdp_reads_memory() const { return pipeline == Pipeline::sdp || pipeline == Pipeline::sdp_pdp; }
    constexpr bool sdp_feeds_pdp() const { return pipeline == Pipeline::conv_sdp_pdp || pipeline == Pipeline::sdp_pdp; }
    constexpr bool sdp_writes_memory() const { return has_sdp() && !sdp_feeds_pdp() && !sdp.compares(); }
};

}  // namespace dlavp::arch
