#include "dlavp/models/dram/dram_spec.h"

#include <fmt/core.h>

#include <bit>

namespace dlavp::dram {
namespace {

// Energies follow from a data sheet's currents, as in Micron's TN-41-01: a command costs what it draws above standby.
// The currents are maxima. Those of DDR3 and DDR4 leave out the termination of the data lines.
constexpr DramEnergy ddr3_energy{9840, 100, 73, 71, 410, 194};
constexpr DramEnergy ddr4_energy{3350, 46, 40, 182, 473, 300};
constexpr DramEnergy ddr5_energy{2240, 60, 86, 45, 812, 430};
constexpr DramEnergy lpddr4_energy{1200, 68, 40, 5.7, 38, 6.3};
constexpr DramEnergy lpddr4x_energy{1200, 50, 34, 5.7, 37, 5.7};
constexpr DramEnergy lpddr5_energy{1110, 30, 21, 12.4, 47, 7.1};
constexpr const char* ddr4_source = "Micron MT40A, 8 Gb, die revision B, at 2400 MT/s";
constexpr const char* lpddr4_source = "DRAMSys's JEDEC_8Gb_LPDDR4-3200_16bit";

// The DDR presets are one 64-bit rank of x8 devices, and the LPDDR ones a 32-bit package. Dies have 4 Gb in DDR3, 16 Gb
// in DDR5 and LPDDR5, and else 8 Gb. Every controller adds 20 ns. LPDDR4's tDQSCK is the longest that it may be.
// clang-format off
constexpr DramPreset presets[] = {
    {"ddr3-1600", {.energy = ddr3_energy,
        .data_rate = 1600, .channels = 1, .ranks = 1, .bank_groups = 1, .banks = 8, .width = 64,
        .burst_length = 8, .row_bytes = 8192, .interleave_bytes = 256, .group_interleave = 0, .bank_hash = 1,
        .t_cl = 11, .t_cwl = 8, .t_rcd = 11, .t_rp = 11, .t_ras = 28, .t_rtp = 6, .t_wr = 12, .t_wtr = 6, .t_rtw = 2,
        .t_rtrs = 2, .t_ccd_l = 4, .t_rrd_s = 5, .t_rrd_l = 5, .t_faw = 24, .t_rfc = 208, .t_refi = 6240,
        .controller_latency = 16, .queue_depth = 32, .write_batch = 26, .write_rest = 6},
        "Micron MT41K, 4 Gb, die revision E"},
    {"ddr4-2400", {.energy = ddr4_energy,
        .data_rate = 2400, .channels = 1, .ranks = 1, .bank_groups = 4, .banks = 4, .width = 64,
        .burst_length = 8, .row_bytes = 8192, .interleave_bytes = 256, .group_interleave = 1, .bank_hash = 1,
        .t_cl = 16, .t_cwl = 12, .t_rcd = 16, .t_rp = 16, .t_ras = 39, .t_rtp = 9, .t_wr = 18, .t_wtr = 9, .t_wtr_s = 3,
        .t_rtw = 2, .t_rtrs = 2, .t_ccd_l = 6, .t_rrd_s = 4, .t_rrd_l = 6, .t_faw = 26, .t_rfc = 420, .t_refi = 9360,
        .controller_latency = 24, .queue_depth = 32, .write_batch = 26, .write_rest = 6}, ddr4_source},
    {"ddr4-3200", {.energy = ddr4_energy,
        .data_rate = 3200, .channels = 1, .ranks = 1, .bank_groups = 4, .banks = 4, .width = 64,
        .burst_length = 8, .row_bytes = 8192, .interleave_bytes = 256, .group_interleave = 1, .bank_hash = 1,
        .t_cl = 22, .t_cwl = 16, .t_rcd = 22, .t_rp = 22, .t_ras = 52, .t_rtp = 12, .t_wr = 24, .t_wtr = 12,
        .t_wtr_s = 4, .t_rtw = 2, .t_rtrs = 2, .t_ccd_l = 8, .t_rrd_s = 4, .t_rrd_l = 8, .t_faw = 34, .t_rfc = 560,
        .t_refi = 12480,
        .controller_latency = 32, .queue_depth = 32, .write_batch = 26, .write_rest = 6}, ddr4_source},
    {"ddr5-4800", {.energy = ddr5_energy,
        .data_rate = 4800, .channels = 2, .ranks = 1, .bank_groups = 8, .banks = 4, .width = 32,
        .burst_length = 16, .row_bytes = 4096, .interleave_bytes = 256, .group_interleave = 1, .bank_hash = 1,
        .t_cl = 40, .t_cwl = 38, .t_rcd = 39, .t_rp = 39, .t_ras = 77, .t_rtp = 18, .t_wr = 72, .t_wtr = 24,
        .t_wtr_s = 6, .t_rtw = 4, .t_rtrs = 2, .t_ccd_l = 12, .t_ccd_l_wr = 48, .t_act = 2, .t_rrd_s = 8, .t_rrd_l = 12,
        .t_faw = 32, .t_rfc = 708, .t_refi = 9360, .refresh_sets = 4, .t_rfc_pb = 312, .t_refi_pb = 1170,
        .controller_latency = 48, .queue_depth = 32, .write_batch = 26, .write_rest = 6},
        "Micron MT60B, 16 Gb, die revision A"},
    {"lpddr4-3200", {.energy = lpddr4_energy,
        .data_rate = 3200, .channels = 2, .ranks = 1, .bank_groups = 1, .banks = 8, .width = 16,
        .burst_length = 16, .row_bytes = 2048, .interleave_bytes = 64, .group_interleave = 0, .bank_hash = 1,
        .t_cl = 28, .t_dqsck = 6, .t_cwl = 14, .t_rcd = 29, .t_rp = 29, .t_rp_ab = 34, .t_ras = 68, .t_rtp = 12,
        .t_wr = 29, .t_wtr = 16, .t_rtw = 2, .t_rtrs = 4, .t_ccd_l = 8, .t_act = 4, .t_rrd_s = 16, .t_rrd_l = 16,
        .t_faw = 64, .t_rfc = 448, .t_refi = 6246, .refresh_sets = 8, .t_rfc_pb = 224, .t_refi_pb = 780, .low_power = 1,
        .controller_latency = 32, .queue_depth = 32, .write_batch = 26, .write_rest = 6}, lpddr4_source},
    {"lpddr4-4266", {.energy = lpddr4_energy,
        .data_rate = 4266, .channels = 2, .ranks = 1, .bank_groups = 1, .banks = 8, .width = 16,
        .burst_length = 16, .row_bytes = 2048, .interleave_bytes = 64, .group_interleave = 0, .bank_hash = 1,
        .t_cl = 36, .t_dqsck = 8, .t_cwl = 18, .t_rcd = 39, .t_rp = 39, .t_rp_ab = 45, .t_ras = 90, .t_rtp = 16,
        .t_wr = 39, .t_wtr = 22, .t_rtw = 2, .t_rtrs = 4, .t_ccd_l = 8, .t_act = 4, .t_rrd_s = 16, .t_rrd_l = 16,
        .t_faw = 64, .t_rfc = 598, .t_refi = 8327, .refresh_sets = 8, .t_rfc_pb = 299, .t_refi_pb = 1040,
        .low_power = 1,
        .controller_latency = 43, .queue_depth = 32, .write_batch = 26, .write_rest = 6}, lpddr4_source},
    {"lpddr4x-4266", {.energy = lpddr4x_energy,
        .data_rate = 4266, .channels = 2, .ranks = 1, .bank_groups = 1, .banks = 8, .width = 16,
        .burst_length = 16, .row_bytes = 2048, .interleave_bytes = 64, .group_interleave = 0, .bank_hash = 1,
        .t_cl = 36, .t_dqsck = 8, .t_cwl = 18, .t_rcd = 39, .t_rp = 39, .t_rp_ab = 45, .t_ras = 90, .t_rtp = 16,
        .t_wr = 39, .t_wtr = 22, .t_rtw = 2, .t_rtrs = 4, .t_ccd_l = 8, .t_act = 4, .t_rrd_s = 16, .t_rrd_l = 16,
        .t_faw = 64, .t_rfc = 598, .t_refi = 8327, .per_bank_refresh = 1, .refresh_sets = 8, .t_rfc_pb = 299,
        .t_refi_pb = 1040, .low_power = 1,
        .controller_latency = 43, .queue_depth = 32, .write_batch = 26, .write_rest = 6},
        "LPDDR4, with the data lines at 0.6 V instead of 1.1 V"},
    {"lpddr5-6400", {.energy = lpddr5_energy,
        .data_rate = 6400, .clock_ratio = 4, .channels = 2, .ranks = 1, .bank_groups = 4, .banks = 4, .width = 16,
        .burst_length = 16, .row_bytes = 2048, .interleave_bytes = 64, .group_interleave = 1, .bank_hash = 1,
        .t_cl = 17, .t_cwl = 9, .t_rcd = 15, .t_rp = 15, .t_rp_ab = 17, .t_ras = 34, .t_rtp = 8, .t_wr = 28,
        .t_wtr = 12, .t_wtr_s = 5, .t_rtw = 2, .t_rtrs = 2, .t_ccd_l = 4, .t_act = 2, .t_rrd_s = 4, .t_rrd_l = 4,
        .t_faw = 16, .t_rfc = 224, .t_refi = 3125, .per_bank_refresh = 1, .refresh_sets = 8, .t_rfc_pb = 112,
        .t_refi_pb = 390, .low_power = 1,
        .controller_latency = 16, .queue_depth = 32, .write_batch = 26, .write_rest = 6},
        "Micron MT62F (LPDDR5X), 16 Gb, at 7500 MT/s"},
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
        if (field.kind == Kind::delay || (field.kind == Kind::column_delay && clocks > spec.burst_clocks())) {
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
    if (spec.burst_clocks() == 0) return "clock_ratio must be at most half of burst_length";
    if (spec.per_bank_refresh != 0) {
        if (spec.t_rfc_pb == 0) return "per_bank_refresh needs t_rfc_pb and t_refi_pb, which this DRAM does not have";
        if (spec.refresh_sets > spec.bank_groups * spec.banks) return "refresh_sets must not exceed a rank's banks";
        if (2 * spec.refresh_length() > spec.t_refi_pb)
            return "t_refi_pb must be at least twice t_rtp + t_rp, or refresh leaves too little time for accesses";
        if (2 * spec.t_rfc_pb > (spec.t_refi_pb - spec.refresh_length()) * spec.refresh_sets)
            return "t_rfc_pb must be at most half the time between two refreshes of a bank; raise t_refi_pb";
        return {};
    }
    if (2 * spec.refresh_length() > spec.t_refi) {
        return "t_refi must be at least twice t_rfc + t_rp, or refresh leaves too little time for accesses";
    }
    return {};
}

}  // namespace dlavp::dram
