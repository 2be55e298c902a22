#pragma once

#include <memory>
#include <span>

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/datapath/context.h"
#include "dlavp/models/nvdla/datapath/sdp/program.h"

namespace dlavp::datapath {

/// SDP at work on one cube, a surface at a time. It processes an atom's unused channels like the others.
class SdpLayer {
public:
    /// Reads the operands. No integer input will exceed `input_bound` in magnitude. If `kept` is not null, it
    /// carries the program from one run of the layer to the next, and the operands must not have changed.
    SdpLayer(Context& context, const arch::Sdp& sdp, double input_bound, EngineCounts& counts,
             std::shared_ptr<const SdpProgram>* kept);

    /// Has each surface stored in memory as soon as it is processed, if the vector kernel can. Then `output` is empty.
    /// Nothing that the layer has yet to read may lie in memory.
    void store_at_once(const arch::Region& region);

    /// `values` holds each position's atom of channels in turn.
    void process_surface(std::uint32_t surface, const std::int32_t* values);
    /// Reads and processes the whole input cube.
    void process_memory(std::uint32_t batch);

    /// A packed cube.
    std::span<std::uint8_t> output() const { return output_; }

private:
    void process_plainly(std::uint32_t surface, const std::int32_t* values);
    simd::SdpSurface vector_task(std::uint32_t surface) const;

    Context& context_;
    const arch::Sdp& sdp_;
    EngineCounts& counts_;
    std::uint32_t lanes_;
    std::size_t positions_;
    LayerOperands operands_{};
    std::shared_ptr<const SdpProgram> program_{};
    bool native_floats_ = false;
    std::span<std::uint8_t> output_{};
    std::uint8_t* first_surface_;  ///< It is in `output_`, or in memory.
    std::size_t surface_step_;
};

}  // namespace dlavp::datapath
