#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace dlavp::dram {

/// A DRAM system and its controller. dram_fields.def explains the members.
struct DramSpec {
#define DLAVP_DRAM_FIELD(name, least, most, meaning) std::uint32_t name = least;
#include "dlavp/models/dram/dram_fields.def"
#undef DLAVP_DRAM_FIELD

    constexpr std::uint32_t burst_bytes() const { return width / 8 * burst_length; }
    constexpr double peak_bytes_per_second() const { return 1e6 * data_rate * channels * width / 8; }
};

struct DramField {
    const char* name = "";
    std::uint32_t DramSpec::*member = nullptr;
    std::uint32_t least = 0;
    std::uint32_t most = 0;
    const char* meaning = "";
};

inline constexpr DramField dram_fields[] = {
#define DLAVP_DRAM_FIELD(name, least, most, meaning) {#name, &DramSpec::name, least, most, meaning},
#include "dlavp/models/dram/dram_fields.def"
#undef DLAVP_DRAM_FIELD
};

struct DramPreset {
    const char* name = "";
    DramSpec spec{};
};

std::span<const DramPreset> dram_presets();

/// Null if there is no preset of that name.
const DramSpec* find_dram_preset(std::string_view name);

/// The first rule that the fields break, or an empty string.
std::string broken_rule(const DramSpec& spec);

}  // namespace dlavp::dram
