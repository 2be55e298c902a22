#pragma once

#include "dlavp/firmware/abi/config.h"
#include "dlavp/models/nvdla/arch/config.h"

// Converts between arch::Config and its stored forms.
namespace dlavp::abi {

constexpr dlavp_tagged_value tagged_value(const arch::Config& config, const arch::Parameter& parameter) {
    return {parameter.tag, config.*parameter.member};
}

/// Returns false if the tag is of a later release.
constexpr bool apply(dlavp_tagged_value stored, arch::Config& config) {
    switch (stored.tag) {
#define DLAVP_PARAMETER(tag, name, kind, nv_small, least, most, meaning) \
    case tag:                                                            \
        static_assert((tag) < 1 << 8 && (most) < 1 << 24);               \
        config.name = stored.value;                                      \
        return true;
#include "dlavp/models/nvdla/arch/parameters.def"
#undef DLAVP_PARAMETER
        default:
            return false;
    }
}

struct Version1Words {
    uint32_t words[sizeof(dlavp_config) / sizeof(uint32_t)];
};

constexpr dlavp_config to_version_1(const arch::Config& config) {
    Version1Words stored{};
    const arch::Parameter* parameter = arch::parameters;
    for (uint32_t& word : stored.words) word = config.*parameter++->member;
    return __builtin_bit_cast(dlavp_config, stored);
}

constexpr arch::Config from_version_1(const dlavp_config& stored) {
    arch::Config config;
    const arch::Parameter* parameter = arch::parameters;
    const auto record = __builtin_bit_cast(Version1Words, stored);
    for (const uint32_t word : record.words) config.*parameter++->member = word;
    return arch::with_full_features(config, stored.full != 0);
}

}  // namespace dlavp::abi
