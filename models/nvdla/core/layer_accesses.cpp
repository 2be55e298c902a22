#include "dlavp/models/nvdla/core/layer_accesses.h"

#include "dlavp/models/nvdla/arch/footprint.h"

namespace dlavp::core {
namespace {

namespace reg = arch::reg;
using arch::Pipeline;
using arch::Role;

LayerAccess reading(const char* role, Milestone until, arch::Field address) { return {{role, false}, until, address}; }
LayerAccess writing(Milestone until, arch::Field address) { return {{"output", true}, until, address}; }

LayerAccess input_access(const arch::Job& job) {
    if (job.has_sdp()) return reading("input", Milestone::sdp_rdma, reg::sdp_rdma::SRC_BASE_ADDR_LOW);
    if (job.has_pdp()) return reading("input", Milestone::pdp_rdma, reg::pdp_rdma::SRC_BASE_ADDR_LOW);
    if (job.pipeline == Pipeline::cdp) return reading("input", Milestone::cdp_rdma, reg::cdp_rdma::SRC_BASE_ADDR_LOW);
    if (job.pipeline == Pipeline::bdma) return reading("input", Milestone::bdma, reg::bdma::SRC_ADDR_LOW);
    return reading("input", Milestone::rubik, reg::rubik::DAIN_ADDR_LOW);
}

LayerAccess output_access(const arch::Job& job) {
    if (job.has_pdp()) return writing(Milestone::pdp, reg::pdp::DST_BASE_ADDR_LOW);
    if (job.has_sdp()) return writing(Milestone::sdp, reg::sdp::DST_BASE_ADDR_LOW);
    if (job.pipeline == Pipeline::cdp) return writing(Milestone::cdp, reg::cdp::DST_BASE_ADDR_LOW);
    if (job.pipeline == Pipeline::bdma) return writing(Milestone::bdma, reg::bdma::DST_ADDR_LOW);
    return writing(Milestone::rubik, reg::rubik::DAOUT_ADDR_LOW);
}

LayerAccess access_for(const arch::Job& job, Role role) {
    switch (role) {
        case Role::conv_input:
            return reading("input", Milestone::input_fetched, reg::cdma::DATAIN_ADDR_LOW_0);
        case Role::weights:
            return reading("weights", Milestone::weights_fetched, reg::cdma::WEIGHT_ADDR_LOW);
        case Role::bs_operands:
            return reading("BS operands", Milestone::sdp_rdma, reg::sdp_rdma::BS_BASE_ADDR_LOW);
        case Role::bn_operands:
            return reading("BN operands", Milestone::sdp_rdma, reg::sdp_rdma::BN_BASE_ADDR_LOW);
        case Role::ew_operands:
            return reading("EW operands", Milestone::sdp_rdma, reg::sdp_rdma::EW_BASE_ADDR_LOW);
        case Role::input:
            return input_access(job);
        case Role::output:
            break;
    }
    return output_access(job);
}

std::uint64_t needed_macs(const arch::Convolution& conv) {
    const arch::Size& kernel = conv.weights.kernel;
    const std::uint64_t taps = conv.winograd ? 3 * 3 : kernel.positions();
    return conv.output.positions() * conv.weights.kernels * taps * kernel.channels * conv.batches;
}

}  // namespace

std::vector<LayerAccess> accesses_of(const arch::Config& config, const arch::Job& job) {
    constexpr std::size_t usual_accesses = 6;
    std::vector<LayerAccess> accesses;
    accesses.reserve(usual_accesses);
    for_each_region(config, job, [&](Role role, const arch::Region& region) {
        accesses.push_back(access_for(job, role));
        accesses.back().access.range = {region.at.ram == arch::Ram::sram ? bus::Space::sram : bus::Space::dram,
                                        region.at.address,
                                        region.line_bytes,
                                        region.lines,
                                        region.line_stride,
                                        region.surfaces,
                                        region.surface_stride};
    });
    return accesses;
}

bus::LayerEvent make_event(const arch::Config& config, std::uint32_t core, const Layer& layer, const Outcome& outcome) {
    const timing::LayerReport& report = outcome.report;
    const auto cycles = [](Cycles count) { return static_cast<std::uint64_t>(count); };
    const auto bytes = [&](const timing::Traffic& beats) {
        return bus::TrafficEvent{beats.read_beats * config.bus_bytes(), beats.write_beats * config.bus_bytes()};
    };
    bus::LayerEvent event{.core = core,
                          .number = layer.number,
                          .engine = engine_name(layer.job.pipeline),
                          .group = layer.registers.group(last_unit(layer.job)),
                          .start = cycles(report.start),
                          .enabled = cycles(layer.enabled),
                          .end = cycles(report.end),
                          .work = cycles(outcome.has_stalls ? report.work : report.cycles()),
                          .dram = bytes(report.dram),
                          .sram = bytes(report.sram),
                          .macs = layer.job.has_conv() ? needed_macs(layer.job.conv) : 0,
                          .validated = report.validated,
                          .rtl_cycles = outcome.rtl_cycles};
    const std::vector<LayerAccess> accesses = accesses_of(config, layer.job);
    event.accesses.reserve(accesses.size());
    event.stalls.reserve(outcome.has_stalls ? timing::stall_count : 0);
    for (const LayerAccess& entry : accesses) event.accesses.push_back(entry.access);
    for (std::size_t cause = 0; outcome.has_stalls && cause < timing::stall_count; ++cause) {
        event.stalls.push_back({timing::stall_names[cause], cycles(report.stalls[cause])});
    }
    return event;
}

}  // namespace dlavp::core
