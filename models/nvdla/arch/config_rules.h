#pragma once

#include "dlavp/models/nvdla/arch/config.h"

namespace dlavp::arch {

constexpr bool allows(const Parameter& parameter, uint64_t value) {
    return value >= parameter.least && value <= parameter.most && (value & (value - 1)) == 0;
}

/// A relation between parameters that the hardware needs. Its sentence is the error message.
struct ConfigRule {
    const char* sentence = "";
    bool (*holds)(const Config&) = nullptr;
};

inline constexpr ConfigRule config_rules[] = {
    {"memory_atom must not exceed atomic_c, because a CBUF entry holds whole atoms",
     [](const Config& c) { return c.memory_atom <= c.atomic_c; }},
    {"memory_atom must not exceed atomic_k, because a kernel group writes whole atoms",
     [](const Config& c) { return c.memory_atom <= c.atomic_k; }},
    {"sdp_throughput, pdp_throughput and cdp_throughput must not exceed memory_atom, because an engine takes at most "
     "one atom a cycle",
     [](const Config& c) {
         return c.sdp_throughput <= c.memory_atom && c.pdp_throughput <= c.memory_atom &&
                c.cdp_throughput <= c.memory_atom;
     }},
    {"sdp_ew_throughput must not exceed sdp_throughput, because the element-wise stage is fed by BS and BN",
     [](const Config& c) { return c.sdp_ew_throughput <= c.sdp_throughput; }},
    {"sdp_lut needs sdp_ew, because the table is part of the element-wise stage",
     [](const Config& c) { return !c.sdp_lut || c.sdp_ew; }},
    {"nv_full is a fixed design whose parameters cannot be changed; start from nv_large",
     [](const Config& c) { return !c.full || c == nv_full; }},
};

/// The sentence of the first rule that `config` breaks, or null if the hardware can be built.
constexpr const char* broken_rule(const Config& config) {
    for (const Parameter& parameter : parameters) {
        if (!allows(parameter, config.*parameter.member)) return "each parameter must be a power of two in its range";
    }
    for (const ConfigRule& rule : config_rules) {
        if (!rule.holds(config)) return rule.sentence;
    }
    return nullptr;
}

}  // namespace dlavp::arch
