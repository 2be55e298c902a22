/* The interface between dlavp and an RTL plug-in. Valid as C and as C++. A plug-in is a shared library that exports
 * dlavp_rtl_plugin_entry. It knows nothing of SystemC, memory or time: it only turns input pins into output pins. */
#pragma once

#include <stdint.h> /* NOLINT(modernize-deprecated-headers) */

/* Changes whenever anything below does. */
#define DLAVP_RTL_VERSION 1
#define DLAVP_RTL_WIDEST_BUS 64

enum dlavp_rtl_engine {
    DLAVP_RTL_CONV = 1,
    DLAVP_RTL_SDP = 2,
    DLAVP_RTL_PDP = 4,
    DLAVP_RTL_CDP = 8,
    DLAVP_RTL_BDMA = 16,
    DLAVP_RTL_RUBIK = 32
};

/* The address and write channels are always ready, so their ready signals are not here. */
struct dlavp_rtl_axi_request {
    uint64_t address;
    uint8_t valid;
    uint8_t id;
    uint8_t length; /* beats, less one */
};

/* One AXI master. The first group of members goes into the design, and the second comes out. */
struct dlavp_rtl_axi {
    uint8_t read_valid;
    uint8_t read_id;
    uint8_t read_last;
    uint8_t read_data[DLAVP_RTL_WIDEST_BUS];
    uint8_t response_valid;
    uint8_t response_id;

    uint8_t read_ready;
    uint8_t response_ready;
    struct dlavp_rtl_axi_request read_request;
    struct dlavp_rtl_axi_request write_request;
    uint8_t write_valid;
    uint64_t write_strobe;
    uint8_t write_data[DLAVP_RTL_WIDEST_BUS];
};

/* Likewise: first in, then out. */
struct dlavp_rtl_pins {
    uint8_t in_reset;
    uint8_t csb_valid;
    uint8_t csb_write;    /* writes are posted */
    uint16_t csb_address; /* in words */
    uint32_t csb_data;

    uint8_t csb_ready;
    uint8_t csb_answer_valid;
    uint32_t csb_answer;
    uint8_t interrupt;

    struct dlavp_rtl_axi dbb;
    struct dlavp_rtl_axi sram;
};

struct dlavp_rtl_plugin {
    uint32_t version; /* DLAVP_RTL_VERSION; always the first member */
    uint32_t engines; /* a sum of dlavp_rtl_engine */
    uint32_t bus_bytes;
    uint32_t has_sram_port;

    void* (*create)(void);
    void (*destroy)(void* design);
    /* One clock cycle: applies the inputs, samples the outputs, makes the rising edge, and samples `interrupt`. */
    void (*cycle)(void* design, struct dlavp_rtl_pins* pins);
    /* Starts a waveform file, or with a null path ends it; returns zero on failure. Null if the design has none. */
    int (*record)(void* design, const char* path);
};

#ifdef __cplusplus
extern "C" {
#endif

__attribute__((visibility("default"))) const struct dlavp_rtl_plugin* dlavp_rtl_plugin_entry(void);

#ifdef __cplusplus
}
#endif
