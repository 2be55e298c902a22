#include "dlavp/platform/studies/explain/what_ifs.h"

#include "dlavp/support/error.h"

namespace dlavp::platform {
namespace {

/// Collects the keys of one change, and leaves out those that have no effect.
struct KeyChanges {
    std::vector<std::pair<std::string, std::string>> keys{};

    KeyChanges& set(const char* key, std::uint64_t before, std::uint64_t after, const char* unit = "") {
        if (after != before) keys.emplace_back(std::string("platform.") + key, std::to_string(after) + unit);
        return *this;
    }
    KeyChanges& twice(const char* key, std::uint64_t value, const char* unit = "") {
        return set(key, value, 2 * value, unit);
    }
    KeyChanges& half(const char* key, std::uint64_t value, const char* unit = "") {
        return set(key, value, value - value / 2, unit);
    }
};

KeyChanges half_the_latency(const SocSpec& soc) {
    KeyChanges changes;
    if (const auto& dram = soc.dram.dram) {
        changes.half("dram.controller_latency", dram->controller_latency)
            .half("dram.t_cl", dram->t_cl)
            .half("dram.t_cwl", dram->t_cwl);
        changes.half("dram.t_rcd", dram->t_rcd).half("dram.t_rp", dram->t_rp);
    } else {
        changes.half("dram.latency", soc.dram.latency);
    }
    if (soc.sram.size != 0) changes.half("sram.latency", soc.sram.latency);
    if (soc.link) changes.half("link.latency", soc.link->latency / bus::nanosecond, "ns");
    return changes.half("interconnect.latency", soc.interconnect.latency);
}

KeyChanges twice_the_bandwidth(const SocSpec& soc) {
    KeyChanges changes;
    if (soc.dram.dram) changes.twice("dram.channels", soc.dram.dram->channels);
    if (soc.link) changes.twice("link.bandwidth", soc.link->bytes_per_second, "B/s");
    changes.twice("interconnect.width", soc.interconnect.width).twice("sram.width", soc.sram.width);
    return changes.twice("interconnect.outstanding", soc.interconnect.outstanding);
}

}  // namespace

std::vector<WhatIf> what_ifs(const SocSpec& soc) {
    const arch::Config& config = soc.config;
    const auto twice = [](const char* key, std::uint64_t value) { return KeyChanges().twice(key, value); };
    std::vector<WhatIf> all{
        {"MACs", "Twice the MACs", twice("nvdla.atomic_k", config.atomic_k).keys},
        // Wider entries would otherwise make CBUF larger too.
        {"MACs", "Twice the MACs with the same CBUF",
         twice("nvdla.atomic_c", config.atomic_c).half("nvdla.cbuf_bank_depth", config.cbuf_bank_depth).keys},
        {"SDP rate", "An SDP twice as fast",
         twice("nvdla.sdp_throughput", config.sdp_throughput)
             .twice("nvdla.sdp_ew_throughput", config.sdp_ew * config.sdp_ew_throughput)
             .keys},
        {"PDP and CDP rate", "A PDP and a CDP twice as fast",
         twice("nvdla.pdp_throughput", config.pdp_throughput)
             .twice("nvdla.cdp_throughput", config.cdp_throughput)
             .keys},
        {"CBUF", "Twice the CBUF", twice("nvdla.cbuf_bank_depth", config.cbuf_bank_depth).keys},
        {"bandwidth", "Twice the bandwidth of memory and interconnect", twice_the_bandwidth(soc).keys},
        {"bandwidth", "Memory ports twice as wide", twice("nvdla.memory_atom", config.memory_atom).keys, true},
        {"latency", "Half the memory latency", half_the_latency(soc).keys},
        {"host",
         "A host twice as fast",
         {{"platform.host.clock", fmt::format("{:g}MHz", 2e-6 * soc.host.clock.hertz())}}}};
    if (!soc.traffic.empty())
        all.push_back({"other traffic", "Silencing the traffic generators", {{"platform.traffic", "null"}}});
    std::erase_if(all, [](const WhatIf& change) { return change.keys.empty(); });
    return all;
}

}  // namespace dlavp::platform
