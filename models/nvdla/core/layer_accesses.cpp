#include "dlavp/models/nvdla/core/layer_accesses.h"

#include <algorithm>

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
        case Role::filters:
            return reading("filters", Milestone::pdp, reg::pdp::FILTER_ADDR_LOW);
        case Role::input:
            return input_access(job);
        case Role::output:
            break;
    }
    return output_access(job);
}

std::uint64_t issued_macs(const arch::Convolution& conv) {
    const arch::Size& kernel = conv.weights.kernel;
    const std::uint64_t taps = conv.winograd ? 3 * 3 : kernel.positions();
    return conv.output.positions() * conv.weights.kernels * taps * kernel.channels * conv.batches /
           arch::facts_of(conv.weights.packing).passes_at_once;
}

std::uint64_t issued_macs(const arch::Job& job) {
    const arch::Pdp& pdp = job.pdp;
    const std::uint64_t taps = job.has_pdp() && pdp.is_depthwise() ? pdp.kernel.x * pdp.kernel.y : 0;
    return (job.has_conv() ? issued_macs(job.conv) : 0) + pdp.output.size.positions() * pdp.output.size.channels * taps;
}

arch::Precision precision_of(const arch::Job& job) {
    if (job.has_conv()) return job.conv.precision;
    if (job.has_sdp()) return job.sdp.precision;
    if (job.has_pdp()) return job.pdp.precision;
    return job.pipeline == Pipeline::cdp ? job.cdp.precision : arch::Precision::int8;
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

LayerRecord make_record(const arch::Config& config, std::uint32_t core, const EnabledLayer& layer,
                        const Outcome& outcome) {
    const timing::LayerReport& report = outcome.report;
    const auto cycles = [](Cycles count) { return static_cast<std::uint64_t>(count); };
    const auto bytes = [&](const timing::Traffic& beats) {
        return ByteCount{beats.read_beats * config.bus_bytes(), beats.write_beats * config.bus_bytes()};
    };
    LayerRecord record{{layer.label.name, layer.label.nodes, cycles(report.start), cycles(report.end)}, {}};
    for_each_region(config, layer.job, [&](Role role, const arch::Region& region) {
        (role == Role::output ? record.writes : record.reads).push_back(region);
    });
    record.core = core;
    record.number = layer.number;
    record.pipeline = layer.job.pipeline;
    record.precision = precision_of(layer.job);
    record.work = cycles(outcome.has_stalls ? report.work : report.cycles());
    if (outcome.has_stalls) std::ranges::transform(report.stalls, record.stalls.begin(), cycles);
    record.dram = bytes(report.dram);
    record.sram = bytes(report.sram);
    record.issued_macs = issued_macs(layer.job);
    record.macs = layer.label.macs.value_or(record.issued_macs);
    if (outcome.has_stalls) record.unvalidated = timing::unvalidated_features(config, layer.job, layer.ports);
    record.validated = !record.unvalidated.any();
    record.rtl_cycles = outcome.rtl_cycles;
    return record;
}

}  // namespace dlavp::core
