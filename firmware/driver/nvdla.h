/* NVDLA's registers by their names in the manual, for programming it by hand. Valid as C and C++.
 *
 *     DLAVP_WRITE(core, pdp, D_POOLING_KERNEL_CFG, DLAVP_SET(pdp, KERNEL_WIDTH, 3) | DLAVP_SET(pdp, KERNEL_HEIGHT, 3));
 *
 * DLAVP_SET takes natural values: a width of 3 is 3, though the field holds 2. */
#pragma once

#include "dlavp/firmware/start/host.h"

#ifdef __cplusplus
extern "C" {
#endif

enum dlavp_unit {
#define DLAVP_UNIT(name, manual_name, base, older_base) DLAVP_UNIT_##name,
#include "dlavp/models/nvdla/arch/registers/units.def"
#undef DLAVP_UNIT
};

/* What a field's bits are less than its value, by encoding. */
enum {
    DLAVP_LESS_plain = 0,
    DLAVP_LESS_minus_one = 1,
    DLAVP_LESS_signed_int = 0,
    DLAVP_LESS_address = 0,
    DLAVP_LESS_read_only = 0
};

enum {
#define DLAVP_REGISTER(unit, name, offset, copies) DLAVP_OFFSET_##unit##_##name = offset,
#define DLAVP_FIELD(unit, owner, name, high, low, encoding, reset)      \
    DLAVP_LOW_##unit##_##name = low, DLAVP_HIGH_##unit##_##name = high, \
    DLAVP_LESS_##unit##_##name = DLAVP_LESS_##encoding,
#include "dlavp/models/nvdla/arch/registers.def"
};

#define DLAVP_MASK(unit, field) \
    ((UINT32_MAX >> (31 - DLAVP_HIGH_##unit##_##field)) & (UINT32_MAX << DLAVP_LOW_##unit##_##field))
#define DLAVP_SET(unit, field, value) \
    ((((uint32_t)(value)-DLAVP_LESS_##unit##_##field) << DLAVP_LOW_##unit##_##field) & DLAVP_MASK(unit, field))
#define DLAVP_GET(unit, field, word) \
    ((((word)&DLAVP_MASK(unit, field)) >> DLAVP_LOW_##unit##_##field) + DLAVP_LESS_##unit##_##field)

#define DLAVP_ADDRESS(core, unit, name) (dlavp_unit_base(core, DLAVP_UNIT_##unit) + DLAVP_OFFSET_##unit##_##name)
#define DLAVP_WRITE(core, unit, name, value) dlavp_write(DLAVP_ADDRESS(core, unit, name), value)
#define DLAVP_READ(core, unit, name) dlavp_read(DLAVP_ADDRESS(core, unit, name))

/* The value of a RAM_TYPE field. */
enum { DLAVP_SRAM, DLAVP_DRAM };

/* Interrupts of register group 0. Those of group 1 are the next bit up. */
enum dlavp_done {
    DLAVP_DONE_SDP = 1 << 0,
    DLAVP_DONE_CDP = 1 << 2,
    DLAVP_DONE_PDP = 1 << 4,
    DLAVP_DONE_BDMA = 1 << 6,
    DLAVP_DONE_RUBIK = 1 << 8,
    DLAVP_DONE_CDMA_DATA = 1 << 16,
    DLAVP_DONE_CDMA_WEIGHTS = 1 << 18,
    DLAVP_DONE_CACC = 1 << 20,
};

/* In the register map of the boot block's configuration. */
uint32_t dlavp_unit_base(uint32_t core, enum dlavp_unit unit);

/* Sleeps until all these interrupts of a core have come, and clears them. Others stay pending. */
void dlavp_wait_for(uint32_t core, uint32_t done);

#ifdef __cplusplus
}
#endif
