#pragma once

#include <stddef.h>
#include <stdint.h>

namespace dlavp::arch {

/// The hardware's build-time parameters. Every member is a 32-bit word, because the firmware's boot block and our
/// loadables store the struct as it is: add members at the end only. The defaults are nv_small's.
struct Config {
#define DLAVP_PARAMETER(name, nv_small, least, most, meaning) uint32_t name = nv_small;
#include "dlavp/models/nvdla/arch/parameters.def"
#undef DLAVP_PARAMETER

    constexpr bool operator==(const Config&) const = default;

    /// Width of the memory ports. Only nv_full's carry two atoms a beat.
    constexpr uint32_t bus_bytes() const { return full ? 2 * memory_atom : memory_atom; }
    constexpr uint32_t cbuf_entry_bytes() const { return full ? 2 * atomic_c : atomic_c; }
    constexpr uint32_t cbuf_bank_bytes() const { return cbuf_bank_depth * cbuf_entry_bytes(); }
    constexpr uint32_t macs() const { return atomic_c * atomic_k; }
};

struct Parameter {
    const char* name = "";
    uint32_t Config::*member = nullptr;
    uint32_t least = 0;
    uint32_t most = 0;
    const char* meaning = "";

    constexpr bool is_flag() const { return most == 1; }
};

inline constexpr Parameter parameters[] = {
#define DLAVP_PARAMETER(name, nv_small, least, most, meaning) {#name, &Config::name, least, most, meaning},
#include "dlavp/models/nvdla/arch/parameters.def"
#undef DLAVP_PARAMETER
};

// clang-format off
inline constexpr Config nv_small{};
inline constexpr Config nv_small_256{.atomic_c = 32, .cbuf_bank_depth = 128};
inline constexpr Config nv_small_256_full{
    .atomic_c = 32, .cbuf_bank_depth = 128, .sdp_throughput = 2, .sdp_ew = 1, .sdp_lut = 1,
    .sram_port = 1, .max_burst = 4, .sram_max_burst = 4};
inline constexpr Config nv_medium_512{
    .atomic_c = 32, .atomic_k = 16, .memory_atom = 16, .sdp_throughput = 4, .pdp_throughput = 2, .cdp_throughput = 2,
    .max_burst = 4, .design_latency = 256, .address_bits = 64};
inline constexpr Config nv_medium_1024_full{
    .atomic_c = 32, .atomic_k = 32, .memory_atom = 32, .sdp_throughput = 8, .sdp_ew = 1, .sdp_ew_throughput = 2,
    .sdp_lut = 1, .pdp_throughput = 4, .cdp_throughput = 4, .sram_port = 1, .max_burst = 4, .sram_max_burst = 4,
    .design_latency = 1024, .address_bits = 64};
inline constexpr Config nv_large{
    .atomic_c = 64, .atomic_k = 32, .memory_atom = 32, .cbuf_banks = 16, .sdp_throughput = 16, .sdp_ew = 1,
    .sdp_ew_throughput = 4, .sdp_lut = 1, .pdp_throughput = 8, .cdp_throughput = 8, .sram_port = 1,
    .design_latency = 1024, .address_bits = 64};
inline constexpr Config nv_full{
    .atomic_c = 64, .atomic_k = 32, .memory_atom = 32, .cbuf_banks = 16, .cbuf_bank_depth = 256, .sdp_throughput = 16,
    .sdp_ew = 1, .sdp_ew_throughput = 4, .sdp_lut = 1, .pdp_throughput = 8, .cdp_throughput = 8, .sram_port = 1,
    .sram_max_burst = 4, .design_latency = 1024, .address_bits = 64, .full = 1};
// clang-format on

struct Preset {
    const char* name = "";
    Config config{};
};

inline constexpr Preset presets[] = {
    {"nv_small", nv_small},
    {"nv_small_256", nv_small_256},
    {"nv_small_256_full", nv_small_256_full},
    {"nv_medium_512", nv_medium_512},
    {"nv_medium_1024_full", nv_medium_1024_full},
    {"nv_large", nv_large},
    {"nv_full", nv_full},
};

/// The name of the preset that equals `config`, or null.
constexpr const char* preset_name(const Config& config) {
    for (const Preset& preset : presets) {
        if (preset.config == config) return preset.name;
    }
    return nullptr;
}

}  // namespace dlavp::arch
