#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace dlavp::dram {

enum class DramStandard : std::uint8_t { ddr3, ddr4, lpddr4 };

struct DramEnergy {
    double pj_per_byte = 0;
    double idle_mw_per_channel = 0;  ///< This covers standby and refresh.

    constexpr bool operator==(const DramEnergy&) const = default;
};

/// A DRAM system and its controller. dram_fields.def explains the numbers.
struct DramSpec {
    DramStandard standard = DramStandard::lpddr4;
    DramEnergy energy{};
#define DLAVP_DRAM_FIELD(name, kind, least, most, meaning) std::uint32_t name = least;
#include "dlavp/models/dram/dram_fields.def"
#undef DLAVP_DRAM_FIELD

    constexpr bool operator==(const DramSpec&) const = default;
    constexpr std::uint32_t burst_bytes() const { return width / 8 * burst_length; }
    constexpr double peak_bytes_per_second() const { return 1e6 * data_rate * channels * width / 8; }
    /// Counts the clocks from a read command to its data.
    constexpr std::uint32_t read_latency() const { return t_cl + t_dqsck; }
    /// Counts the clocks for which a refresh stops the DRAM, with the precharge of all banks before it.
    constexpr std::uint32_t refresh_length() const {
        return t_rfc == 0 ? 0 : t_rfc + (t_rp_ab > t_rp ? t_rp_ab : t_rp);
    }
};

struct DramField {
    enum class Kind : std::uint8_t {
        number,
        power_of_two,
        delay,         ///< The standard gives its least length in nanoseconds.
        column_delay,  ///< It is a delay if it exceeds a burst, and otherwise just the burst's clocks.
        interval,      ///< The standard gives its greatest length in nanoseconds.
    };

    const char* name = "";
    std::uint32_t DramSpec::*member = nullptr;
    Kind kind = Kind::number;
    std::uint32_t least = 0;
    std::uint32_t most = 0;
    const char* meaning = "";
};

inline constexpr DramField dram_fields[] = {
#define DLAVP_DRAM_FIELD(name, kind, least, most, meaning) \
    {#name, &DramSpec::name, DramField::Kind::kind, least, most, meaning},
#include "dlavp/models/dram/dram_fields.def"
#undef DLAVP_DRAM_FIELD
};

struct DramPreset {
    const char* name = "";
    DramSpec spec{};
};

std::span<const DramPreset> dram_presets();

/// Returns null if there is no preset of that name.
const DramSpec* find_dram_preset(std::string_view name);

/// Returns the same devices at another data rate. Transfers follow the rate, and latencies keep their nanoseconds.
DramSpec at_data_rate(DramSpec spec, std::uint32_t data_rate);

/// Returns the first rule that the fields break, or an empty string.
std::string broken_rule(const DramSpec& spec);

}  // namespace dlavp::dram
