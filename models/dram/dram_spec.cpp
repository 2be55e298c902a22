#include "dlavp/models/dram/dram_spec.h"

#include <fmt/core.h>

#include <bit>

namespace dlavp::dram {
namespace {

// An access costs M. Horowitz's 640 pJ for 32 bits (ISSCC 2014) on DDR, and Accelergy's 8 pJ a bit on LPDDR4. The idle
// power is assumed.
constexpr DramEnergy ddr_energy{.pj_per_byte = 160, .idle_mw_per_channel = 10};
constexpr DramEnergy lpddr4_energy{.pj_per_byte = 64, .idle_mw_per_channel = 10};

// The DDR presets are one 64-bit rank of x8 devices, and the LPDDR4 ones a 32-bit package, all of 8 Gb dies but DDR3's
// of 4 Gb. Every controller adds 20 ns. LPDDR4's tDQSCK is the longest that it may be, 3.5 ns.
// clang-format off
constexpr DramPreset presets[] = {
    {"ddr3-1600", {.standard = DramStandard::ddr3, .energy = ddr_energy,
        .data_rate = 1600, .channels = 1, .ranks = 1, .bank_groups = 1, .banks = 8, .width = 64,
        .burst_length = 8, .row_bytes = 8192, .interleave_bytes = 256, .group_interleave = 0, .bank_hash = 1,
        .t_cl = 11, .t_cwl = 8, .t_rcd = 11, .t_rp = 11, .t_ras = 28, .t_rtp = 6, .t_wr = 12, .t_wtr = 6, .t_rtw = 2,
        .t_rtrs = 2, .t_ccd_l = 4, .t_rrd_s = 5, .t_rrd_l = 5, .t_faw = 24, .t_rfc = 208, .t_refi = 6240,
        .controller_latency = 16, .queue_depth = 32, .write_batch = 24}},
    {"ddr4-2400", {.standard = DramStandard::ddr4, .energy = ddr_energy,
        .data_rate = 2400, .channels = 1, .ranks = 1, .bank_groups = 4, .banks = 4, .width = 64,
        .burst_length = 8, .row_bytes = 8192, .interleave_bytes = 256, .group_interleave = 1, .bank_hash = 1,
        .t_cl = 16, .t_cwl = 12, .t_rcd = 16, .t_rp = 16, .t_ras = 39, .t_rtp = 9, .t_wr = 18, .t_wtr = 9, .t_rtw = 2,
        .t_rtrs = 2, .t_ccd_l = 6, .t_rrd_s = 4, .t_rrd_l = 6, .t_faw = 26, .t_rfc = 420, .t_refi = 9360,
        .controller_latency = 24, .queue_depth = 32, .write_batch = 24}},
    {"ddr4-3200", {.standard = DramStandard::ddr4, .energy = ddr_energy,
        .data_rate = 3200, .channels = 1, .ranks = 1, .bank_groups = 4, .banks = 4, .width = 64,
        .burst_length = 8, .row_bytes = 8192, .interleave_bytes = 256, .group_interleave = 1, .bank_hash = 1,
        .t_cl = 22, .t_cwl = 16, .t_rcd = 22, .t_rp = 22, .t_ras = 52, .t_rtp = 12, .t_wr = 24, .t_wtr = 12, .t_rtw = 2,
        .t_rtrs = 2, .t_ccd_l = 8, .t_rrd_s = 4, .t_rrd_l = 8, .t_faw = 34, .t_rfc = 560, .t_refi = 12480,
        .controller_latency = 32, .queue_depth = 32, .write_batch = 24}},
    {"lpddr4-3200", {.standard = DramStandard::lpddr4, .energy = lpddr4_energy,
        .data_rate = 3200, .channels = 2, .ranks = 1, .bank_groups = 1, .banks = 8, .width = 16,
        .burst_length = 16, .row_bytes = 2048, .interleave_bytes = 64, .group_interleave = 0, .bank_hash = 1,
        .t_cl = 28, .t_dqsck = 6, .t_cwl = 14, .t_rcd = 29, .t_rp = 29, .t_rp_ab = 34, .t_ras = 68, .t_rtp = 12,
        .t_wr = 29, .t_wtr = 16, .t_rtw = 2, .t_rtrs = 4, .t_ccd_l = 8, .t_rrd_s = 16, .t_rrd_l = 16, .t_faw = 64,
        .t_rfc = 448, .t_refi = 6246, .controller_latency = 32, .queue_depth = 32, .write_batch = 24}},
    {"lpddr4-4266", {.standard = DramStandard::lpddr4, .energy = lpddr4_energy,
        .data_rate = 4266, .channels = 2, .ranks = 1, .bank_groups = 1, .banks = 8, .width = 16,
        .burst_length = 16, .row_bytes = 2048, .interleave_bytes = 64, .group_interleave = 0, .bank_hash = 1,
        .t_cl = 36, .t_dqsck = 8, .t_cwl = 18, .t_rcd = 39, .t_rp = 39, .t_rp_ab = 45, .t_ras = 90, .t_rtp = 16,
        .t_wr = 39, .t_wtr = 22, .t_rtw = 2, .t_rtrs = 4, .t_ccd_l = 8, .t_rrd_s = 16, .t_rrd_l = 16, .t_faw = 64,
        .t_rfc = 598, .t_refi = 8327, .controller_latency = 43, .queue_depth = 32, .write_batch = 24}},
};
// clang-format on

}  // namespace

std::span<const DramPreset> dram_presets() { return presets; }

const DramSpec* find_dram_preset(std::string_view name) {
    for (const DramPreset& preset : presets) {
        if (name == preset.name) return &preset.spec;
    }
    return nullptr;
}

DramSpec at_data_rate(DramSpec spec, std::uint32_t data_rate) {
    using Kind = DramField::Kind;
    for (const DramField& field : dram_fields) {
        std::uint32_t& clocks = spec.*field.member;
        if (field.kind == Kind::delay || (field.kind == Kind::column_delay && clocks > spec.burst_length / 2)) {
            clocks =
                static_cast<std::uint32_t>((std::uint64_t{clocks} * data_rate + spec.data_rate - 1) / spec.data_rate);
        } else if (field.kind == Kind::interval) {
            clocks = static_cast<std::uint32_t>(std::uint64_t{clocks} * data_rate / spec.data_rate);
        }
    }
    spec.data_rate = data_rate;
    return spec;
}

std::string broken_rule(const DramSpec& spec) {
    for (const DramField& field : dram_fields) {
        const std::uint32_t value = spec.*field.member;
        if (value < field.least || value > field.most) {
            return fmt::format("{} is {}, and must be from {} to {}", field.name, value, field.least, field.most);
        }
        if (field.kind == DramField::Kind::power_of_two && !std::has_single_bit(value)) {
            return fmt::format("{} is {}, and must be a power of two", field.name, value);
        }
    }
    if (spec.row_bytes < spec.burst_bytes()) {
        return fmt::format("row_bytes must be at least one burst, which is {} bytes", spec.burst_bytes());
    }
    if (2 * spec.refresh_length() > spec.t_refi) {
        return "t_refi must be at least twice t_rfc + t_rp, or refresh leaves too little time for accesses";
    }
    return {};
}

}  // namespace dlavp::dram
