#pragma once

#include "dlavp/models/nvdla/arch/legality/rule.h"

namespace dlavp::arch::legality {

template <typename Holds>
constexpr bool every_transfer(const Bdma& bdma, Holds holds) {
    for (uint32_t i = 0; i < bdma.count; ++i) {
        if (!holds(bdma.transfers[i])) return false;
    }
    return true;
}

constexpr bool aligned(const Config& config, const BdmaSide& side) {
    return aligned(config, side.at.address | side.line_stride | side.surface_stride);
}

inline constexpr Rule bdma_rules[] = {
    {reg::bdma::EN, "this configuration has no BDMA", [](const Config& c, const Job&) { return c.bdma != 0; }},
    {reg::bdma::EN, "a launch needs from 1 to 20 transfers",
     [](const Config&, const Job& j) { return j.bdma.count >= 1 && j.bdma.count <= Bdma::slots; }},
    {reg::bdma::SRC_ADDR_LOW, whole_atoms,
     [](const Config& c, const Job& j) {
         return every_transfer(j.bdma, [&](const BdmaTransfer& t) { return aligned(c, t.source); });
     }},
    {reg::bdma::DST_ADDR_LOW, whole_atoms,
     [](const Config& c, const Job& j) {
         return every_transfer(j.bdma, [&](const BdmaTransfer& t) { return aligned(c, t.destination); });
     }},
    {reg::bdma::LINE_ATOMS, "a transfer has lines of 1 to 8,192 atoms, and up to 2^24 lines and surfaces",
     [](const Config& c, const Job& j) {
         return every_transfer(j.bdma, [&](const BdmaTransfer& t) {
             return aligned(c, t.line_bytes) && fits(reg::bdma::LINE_ATOMS, t.line_bytes / c.memory_atom) &&
                    fits(reg::bdma::LINES, t.lines) && fits(reg::bdma::SURFACES, t.surfaces);
         });
     }},
};

inline constexpr Rule rubik_rules[] = {
    {reg::rubik::OP_EN, "this configuration has no RUBIK", [](const Config& c, const Job&) { return c.rubik != 0; }},
    {reg::rubik::RUBIK_MODE, "the modes are contract (0), split (1) and merge (2)",
     [](const Config&, const Job& j) { return j.rubik.mode <= RubikMode::merge; }},
    {reg::rubik::IN_PRECISION, no_such_precision,
     [](const Config& c, const Job& j) { return supports(c, j.rubik.precision); }},
    {reg::rubik::DATAIN_WIDTH, cube_limits,
     [](const Config&, const Job& j) {
         return fits(reg::rubik::DATAIN_WIDTH, j.rubik.input.size) &&
                fits(reg::rubik::DATAIN_WIDTH, j.rubik.output.size);
     }},
    {reg::rubik::DATAIN_CHANNEL,
     "to contract, the input needs the output's channels, in whole atoms, times both strides",
     [](const Config& c, const Job& j) {
         const Rubik& r = j.rubik;
         const uint32_t channels = align_up(r.output.size.channels, atom_channels(c, r.precision));
         return r.mode != RubikMode::contract || r.input.size.channels == channels * r.stride.x * r.stride.y;
     }},
    {reg::rubik::DATAOUT_CHANNEL, "splitting and merging keep the cube's size",
     [](const Config&, const Job& j) {
         return j.rubik.mode == RubikMode::contract || j.rubik.input.size == j.rubik.output.size;
     }},
};

inline constexpr auto rubik_input_rules =
    cube_rules<&Job::rubik, &Rubik::input>({reg::rubik::DATAIN_RAM_TYPE, reg::rubik::DAIN_ADDR_LOW,
                                            reg::rubik::DAIN_LINE_STRIDE, reg::rubik::DAIN_SURF_STRIDE});
inline constexpr auto rubik_output_rules =
    cube_rules<&Job::rubik, &Rubik::output>({reg::rubik::DATAOUT_RAM_TYPE, reg::rubik::DAOUT_ADDR_LOW,
                                             reg::rubik::DAOUT_LINE_STRIDE, reg::rubik::DAOUT_SURF_STRIDE});

}  // namespace dlavp::arch::legality
