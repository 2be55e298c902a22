#include "dlavp/models/nvdla/core/output_element.h"

#include <fmt/core.h>

#include "dlavp/models/nvdla/arch/footprint.h"

namespace dlavp::core {
namespace {

std::optional<arch::Precision> cube_precision(const arch::Job& job) {
    if (job.has_pdp()) return job.pdp.precision;
    if (job.has_sdp()) return job.sdp.output_precision;
    if (job.pipeline == arch::Pipeline::cdp) return job.cdp.precision;
    if (job.pipeline == arch::Pipeline::rubik && job.rubik.mode != arch::RubikMode::split) return job.rubik.precision;
    return std::nullopt;
}

std::optional<std::string> name_in_region(const arch::Config& config, arch::Precision precision,
                                          const arch::Region& region, arch::Location at) {
    for (std::uint32_t surface = 0; at.ram == region.at.ram && surface < region.surfaces; ++surface) {
        const std::uint64_t start = region.at.address + surface * region.surface_stride;
        if (at.address < start) break;
        const std::uint64_t y = region.lines == 1 ? 0 : (at.address - start) / region.line_stride;
        const std::uint64_t in_line = at.address - start - y * region.line_stride;
        if (y >= region.lines || in_line >= region.line_bytes) continue;
        const std::uint64_t lane = in_line % config.memory_atom / element_bytes(precision);
        return fmt::format("(c, y, x) = ({}, {}, {})", std::uint64_t{surface} * atom_channels(config, precision) + lane,
                           y, in_line / config.memory_atom);
    }
    return std::nullopt;
}

}  // namespace

std::optional<std::string> name_output_element(const arch::Config& config, const arch::Job& job, arch::Location at) {
    const auto precision = cube_precision(job);
    std::optional<std::string> name;
    std::uint32_t batch = 0;
    for_each_region(config, job, [&](arch::Role role, const arch::Region& region) {
        if (!precision || name || role != arch::Role::output) return;
        name = name_in_region(config, *precision, region, at);
        if (name && job.has_sdp() && job.sdp.batches > 1) *name += fmt::format(" of batch {}", batch);
        ++batch;
    });
    return name;
}

}  // namespace dlavp::core
