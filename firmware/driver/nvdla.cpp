#include "dlavp/firmware/driver/nvdla.h"

#include "dlavp/firmware/driver/core.h"
#include "dlavp/models/nvdla/arch/operation/common.h"

namespace dlavp::driver {

using enum arch::Done;
static_assert(DLAVP_DONE_SDP == done_bit(sdp, 0) && DLAVP_DONE_CDP == done_bit(cdp, 0) &&
              DLAVP_DONE_PDP == done_bit(pdp, 0) && DLAVP_DONE_BDMA == done_bit(bdma, 0) &&
              DLAVP_DONE_RUBIK == done_bit(rubik, 0) && DLAVP_DONE_CDMA_DATA == done_bit(cdma_dat, 0) &&
              DLAVP_DONE_CDMA_WEIGHTS == done_bit(cdma_wt, 0) && DLAVP_DONE_CACC == done_bit(cacc, 0));
static_assert(DLAVP_DRAM == static_cast<int>(arch::Ram::dram));

}  // namespace dlavp::driver

uint32_t dlavp_unit_base(uint32_t core, dlavp_unit unit) {
    const dlavp::arch::UnitInfo& info = dlavp::arch::units[unit];
    return dlavp::driver::core_base(core) + (dlavp_boot->config.full != 0 ? info.older_base : info.base);
}

void dlavp_wait_for(uint32_t core, uint32_t done) {
    const uint32_t glb = dlavp_unit_base(core, DLAVP_UNIT_glb);
    dlavp_write(DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE, 1U << core);
    dlavp_wake_on(DLAVP_DEVICE_INTERRUPT);
    for (uint32_t awaited = done; awaited != 0;) {
        dlavp_write(glb + DLAVP_OFFSET_glb_S_INTR_MASK, dlavp::arch::all_done_bits & ~awaited);
        dlavp_sleep();
        const uint32_t arrived = dlavp_read(glb + DLAVP_OFFSET_glb_S_INTR_STATUS) & awaited;
        dlavp_write(glb + DLAVP_OFFSET_glb_S_INTR_STATUS, arrived);
        awaited &= ~arrived;
    }
}
