/* Runs loadables from a user's firmware, one inference at a time. Valid as C and C++. From the first load on, the
 * runtime owns the cores' register groups and the interrupts. Anything wrong ends the run with dlavp_fault. */
#pragma once

#include "dlavp/firmware/start/host.h"

#ifdef __cplusplus
extern "C" {
#endif

struct dlavp_network;

/* Gives the loadable's memory entries places in the heap and in SRAM, fills them, and prepares it for the first cores.
 * The file must stay where it is. `bytes` may be more than its length. */
struct dlavp_network* dlavp_load(const void* file, size_t bytes);

/* The bytes of an input or an output, in the layout that `dlavp inspect` shows. */
struct dlavp_range dlavp_input(const struct dlavp_network* network, uint32_t index);
struct dlavp_range dlavp_output(const struct dlavp_network* network, uint32_t index);

/* Returns when the outputs are ready. */
void dlavp_run(struct dlavp_network* network);

#ifdef __cplusplus
}
#endif
