#include "dlavp/platform/studies/explain/reliefs.h"

#include <fmt/core.h>

#include <algorithm>

namespace dlavp::platform {
namespace {

template <typename T>
void halve(T& value) {
    value -= value / 2;
}

void halve_latencies(SocSpec& system) {
    halve(system.dram.latency);
    halve(system.sram.latency);
    halve(system.interconnect.latency);
    if (system.link) halve(system.link->latency);
    if (!system.dram.dram) return;
    dram::DramSpec& dram = *system.dram.dram;
    for (std::uint32_t* time : {&dram.controller_latency, &dram.t_cl, &dram.t_cwl, &dram.t_rcd, &dram.t_rp})
        halve(*time);
}

void double_bandwidths(SocSpec& system) {
    if (system.dram.dram) system.dram.dram->channels *= 2;
    if (system.link) system.link->bytes_per_second *= 2;
    system.interconnect.width *= 2;
    system.interconnect.outstanding *= 2;
    system.sram.width *= 2;
}

}  // namespace

std::vector<Relief> reliefs_of(const SocSpec& system) {
    std::vector<Relief> reliefs;
    const auto add = [&](const char* resource, std::string change, const auto& edit) {
        edit(reliefs.emplace_back(Relief{resource, std::move(change), system}).system);
    };
    const arch::Config& config = system.config;
    add("MACs", fmt::format("Twice the MACs (atomic_k {})", 2 * config.atomic_k),
        [](SocSpec& s) { s.config.atomic_k *= 2; });
    add("MACs", fmt::format("Twice the MACs (atomic_c {})", 2 * config.atomic_c), [](SocSpec& s) {
        s.config.atomic_c *= 2;
        halve(s.config.cbuf_bank_depth);  // wider entries would otherwise make CBUF larger too
    });
    add("SDP rate", fmt::format("An SDP twice as fast (sdp_throughput {})", 2 * config.sdp_throughput), [](SocSpec& s) {
        s.config.sdp_throughput *= 2;
        s.config.sdp_ew_throughput *= 2;
    });
    add("PDP and CDP rate", "A PDP and a CDP twice as fast", [](SocSpec& s) {
        s.config.pdp_throughput *= 2;
        s.config.cdp_throughput *= 2;
    });
    add("CBUF", fmt::format("Twice the CBUF (cbuf_bank_depth {})", 2 * config.cbuf_bank_depth),
        [](SocSpec& s) { s.config.cbuf_bank_depth *= 2; });
    if (system.dram.dram || system.link ||
        system.interconnect.width + system.interconnect.outstanding + system.sram.width > 0) {
        add("bandwidth", "Twice the bandwidth of memory and interconnect", double_bandwidths);
    }
    add("bandwidth", fmt::format("Memory ports twice as wide (memory_atom {})", 2 * config.memory_atom),
        [](SocSpec& s) { s.config.memory_atom *= 2; });
    add("latency", "Half the memory latency", halve_latencies);
    add("host", "A host twice as fast", [](SocSpec& s) { halve(s.host.clock.period); });
    if (!system.traffic.empty())
        add("other traffic", "Silencing the traffic generators", [](SocSpec& s) { s.traffic.clear(); });
    return reliefs;
}

}  // namespace dlavp::platform
