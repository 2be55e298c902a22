#pragma once

#include "dlavp/models/nvdla/arch/legality/rule.h"

namespace dlavp::arch::legality {

inline constexpr Rule cdp_rules[] = {
    {reg::cdp::INPUT_DATA_TYPE, no_such_precision,
     [](const Config& c, const Job& j) { return supports(c, j.cdp.precision); }},
    {reg::cdp_rdma::WIDTH, cube_limits,
     [](const Config&, const Job& j) { return fits(reg::cdp_rdma::WIDTH, j.cdp.input.size); }},
    {reg::cdp_rdma::WIDTH, "CDP's input and output have one size",
     [](const Config&, const Job& j) { return j.cdp.input.size == j.cdp.output.size; }},
    {reg::cdp::NORMALZ_LEN, "CDP sums over 3, 5, 7 or 9 channels",
     [](const Config&, const Job& j) { return j.cdp.window % 2 == 1 && j.cdp.window >= 3 && j.cdp.window <= 9; }},
    {reg::cdp::DATIN_SHIFTER, "CDP shifts its input by at most 31 bits, and its output by at most 63",
     [](const Config&, const Job& j) {
         return fits(reg::cdp::DATIN_SHIFTER, j.cdp.input_converter.shift) &&
                fits(reg::cdp::DATOUT_SHIFTER, j.cdp.output_converter.shift);
     }},
    {reg::cdp::DST_LINE_STRIDE, lines_overlap,
     [](const Config& c, const Job& j) { return lines_apart(c, j.cdp.output); }},
};

inline constexpr auto cdp_input_rules =
    cube_rules<&Job::cdp, &Cdp::input>({reg::cdp_rdma::SRC_RAM_TYPE, reg::cdp_rdma::SRC_BASE_ADDR_LOW,
                                        reg::cdp_rdma::SRC_LINE_STRIDE, reg::cdp_rdma::SRC_SURFACE_STRIDE});
inline constexpr auto cdp_output_rules = cube_rules<&Job::cdp, &Cdp::output>(
    {reg::cdp::DST_RAM_TYPE, reg::cdp::DST_BASE_ADDR_LOW, reg::cdp::DST_LINE_STRIDE, reg::cdp::DST_SURFACE_STRIDE});

}  // namespace dlavp::arch::legality
