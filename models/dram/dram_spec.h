#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace dlavp::dram {

/// dram_energies explains the numbers.
struct DramEnergy {
    double activate_pj = 0;
    double read_pj_per_byte = 0;
    double write_pj_per_byte = 0;
    double refresh_mw = 0;
    double standby_mw = 0;
    double power_down_mw = 0;

    constexpr bool operator==(const DramEnergy&) const = default;
};

struct DramEnergyField {
    const char* name = "";
    double DramEnergy::*member = nullptr;
    const char* meaning = "";
};

inline constexpr DramEnergyField dram_energies[] = {
    {"activate_pj", &DramEnergy::activate_pj, "energy to open a row and close it again"},
    {"read_pj_per_byte", &DramEnergy::read_pj_per_byte, "energy of a read, for each byte of its whole burst"},
    {"write_pj_per_byte", &DramEnergy::write_pj_per_byte, "the same for a write"},
    {"refresh_mw", &DramEnergy::refresh_mw, "mean power of refresh, for each rank of each channel"},
    {"standby_mw", &DramEnergy::standby_mw, "power of such a rank while it is awake"},
    {"power_down_mw", &DramEnergy::power_down_mw, "its power while it is powered down"}};

/// A DRAM system and its controller. dram_fields.def explains the numbers.
struct DramSpec {
    DramEnergy energy{};
#define DLAVP_DRAM_FIELD(name, kind, least, most, meaning) std::uint32_t name = least;
#include "dlavp/models/dram/dram_fields.def"
#undef DLAVP_DRAM_FIELD

    constexpr bool operator==(const DramSpec&) const = default;
    constexpr std::uint32_t burst_bytes() const { return width / 8 * burst_length; }
    constexpr std::uint32_t burst_clocks() const { return burst_length / (2 * clock_ratio); }
    constexpr double clock_hertz() const { return 1e6 * data_rate / (2 * clock_ratio); }
    constexpr double peak_bytes_per_second() const { return 1e6 * data_rate * channels * width / 8; }
    /// Counts the clocks from a read command to its data.
    constexpr std::uint32_t read_latency() const { return t_cl + t_dqsck; }
    /// Counts the clocks from the end of write data to a read of any bank group that allows it first.
    constexpr std::uint32_t write_to_read() const {
        return bank_groups > 1 && t_wtr_s != 0 && t_wtr_s < t_wtr ? t_wtr_s : t_wtr;
    }
    constexpr std::uint32_t refresh_interval() const { return per_bank_refresh != 0 ? t_refi_pb : t_refi; }
    /// Counts the clocks for which a refresh stops the whole DRAM, with the precharge of all banks before it. That of
    /// some banks holds up the others only until those are closed.
    constexpr std::uint32_t refresh_length() const {
        if (per_bank_refresh != 0) return t_rtp + t_rp;
        return t_rfc == 0 ? 0 : t_rfc + (t_rp_ab > t_rp ? t_rp_ab : t_rp);
    }
};

struct DramField {
    enum class Kind : std::uint8_t {
        number,
        flag,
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
    const char* source = "";  ///< Its energies come from here.
};

std::span<const DramPreset> dram_presets();

/// Returns null if there is no preset of that name.
const DramSpec* find_dram_preset(std::string_view name);

/// Returns the same devices at another data rate. Transfers follow the rate, and latencies keep their nanoseconds.
DramSpec at_data_rate(DramSpec spec, std::uint32_t data_rate);

/// Returns the first rule that the fields break, or an empty string.
std::string broken_rule(const DramSpec& spec);

}  // namespace dlavp::dram
