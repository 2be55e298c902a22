#pragma once

#include "dlavp/models/nvdla/arch/footprint.h"
#include "dlavp/models/nvdla/arch/registers.h"

namespace dlavp::arch {

/// One thing that the hardware needs of a job. The sentence is the error message, and the field is the one to change.
struct Rule {
    Field field{};
    const char* sentence = "";
    bool (*holds)(const Config&, const Job&) = nullptr;
    /// Set if the hardware finishes all the same. It turns the job into the one that really runs.
    void (*instead)(Job&) = nullptr;
};

namespace legality {

constexpr bool fits(Field field, uint64_t value) { return value >= field.read(0) && value <= field.most(); }
constexpr bool fits(Field field, const Size& size) {
    return fits(field, size.width) && fits(field, size.height) && fits(field, size.channels);
}
constexpr bool fits_signed(Field field, int32_t value) {
    return static_cast<int32_t>(field.read(field(value).bits)) == value;
}

constexpr bool supports(const Config& config, Precision precision) {
    return precision == Precision::int8 || (precision == Precision::int16 && config.int16) ||
           (precision == Precision::fp16 && config.fp16);
}
constexpr bool reaches(const Config& config, Ram ram) { return ram == Ram::dram || config.sram_port; }
constexpr bool aligned(const Config& config, uint64_t bytes) { return bytes % config.memory_atom == 0; }

inline constexpr const char* no_such_precision =
    "this configuration lacks that precision; 0 is int8, 1 is int16 and 2 is fp16";
inline constexpr const char* no_sram = "this configuration has no SRAM port, so the RAM type must be DRAM (1)";
inline constexpr const char* whole_atoms = "addresses and strides must be multiples of the memory atom";
inline constexpr const char* cube_limits = "width, height and channels must each be from 1 to 8192";

struct CubeFields {
    Field ram{};
    Field address{};
    Field line_stride{};
    Field surface_stride{};
};

template <size_t count>
struct Rules {
    Rule rules[count];
};

/// What holds for every cube in memory. `cube` picks it from a job, as in <&Job::pdp, &Pdp::input>.
template <auto engine, auto cube>
constexpr Rules<4> cube_rules(const CubeFields& fields) {
    return {{
        {fields.ram, no_sram, [](const Config& c, const Job& j) { return reaches(c, (j.*engine.*cube).at.ram); }},
        {fields.address, whole_atoms,
         [](const Config& c, const Job& j) { return aligned(c, (j.*engine.*cube).at.address); }},
        {fields.line_stride, whole_atoms,
         [](const Config& c, const Job& j) { return aligned(c, (j.*engine.*cube).line_stride); }},
        {fields.surface_stride, whole_atoms,
         [](const Config& c, const Job& j) { return aligned(c, (j.*engine.*cube).surface_stride); }},
    }};
}

constexpr bool lines_apart(const Config& config, const Cube& cube) {
    return cube.size.height == 1 || cube.line_stride >= uint64_t{cube.size.width} * config.memory_atom;
}
inline constexpr const char* lines_overlap = "an output's line stride must be at least its width times the memory atom";

}  // namespace legality
}  // namespace dlavp::arch
