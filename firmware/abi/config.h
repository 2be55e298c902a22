/* How the boot block and our loadables store a configuration. Valid as C and C++. */
#pragma once

#include <stdint.h>

/* Version 1 stored these words and no more. They are the parameters with tags 1 to 17, and firmware that was built
 * then reads them by position, so this record never changes. */
struct dlavp_config {
    uint32_t atomic_c;
    uint32_t atomic_k;
    uint32_t memory_atom;
    uint32_t cbuf_banks;
    uint32_t cbuf_bank_depth;
    uint32_t sdp_throughput;
    uint32_t sdp_ew;
    uint32_t sdp_ew_throughput;
    uint32_t sdp_lut;
    uint32_t pdp_throughput;
    uint32_t cdp_throughput;
    uint32_t sram_port;
    uint32_t max_burst;
    uint32_t sram_max_burst;
    uint32_t design_latency;
    uint32_t address_bits;
    uint32_t full; /* older_design, which in version 1 came with all of nv_full's features */
};

enum dlavp_tag {
#define DLAVP_PARAMETER(tag, name, kind, nv_small, least, most, meaning) DLAVP_TAG_##name = (tag),
#include "dlavp/models/nvdla/arch/parameters.def"
#undef DLAVP_PARAMETER
    DLAVP_TAG_END
};

/* From version 2 on, a configuration is a list of these. */
struct dlavp_tagged_value {
    uint32_t tag : 8;
    uint32_t value : 24;
};
