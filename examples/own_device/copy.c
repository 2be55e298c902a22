/* Has the DMA engine take a block to the end of DRAM, which the host itself cannot reach, and fetch it back. */
#include "dlavp/firmware/start/host.h"
#include "dma_registers.h"

/* These are as in copy.yaml. */
#define DMA_BASE 0x20000000
#define DMA_LINE 12

#define WORDS 16384

static uint32_t original[WORDS], returned[WORDS];

static void copy(uint64_t from, uint64_t to, uint32_t bytes) {
    dlavp_write(DMA_BASE + DMA_SOURCE_LOW, (uint32_t)from);
    dlavp_write(DMA_BASE + DMA_SOURCE_HIGH, (uint32_t)(from >> 32));
    dlavp_write(DMA_BASE + DMA_DESTINATION_LOW, (uint32_t)to);
    dlavp_write(DMA_BASE + DMA_DESTINATION_HIGH, (uint32_t)(to >> 32));
    dlavp_write(DMA_BASE + DMA_START, bytes);
    while (dlavp_read(DMA_BASE + DMA_STATUS) == DMA_BUSY) dlavp_sleep();
    if (dlavp_read(DMA_BASE + DMA_STATUS) == DMA_ERROR) dlavp_fault("the DMA engine met a bus error");
    dlavp_write(DMA_BASE + DMA_STATUS, 0);
}

int main(void) {
    dlavp_check_boot();
    const uint64_t far = DLAVP_DRAM_BASE + dlavp_boot->whole_dram_bytes - sizeof original;
    for (uint32_t i = 0; i < WORDS; ++i) original[i] = i * i + 1;
    dlavp_write(DLAVP_INTERRUPT_BASE + DLAVP_INTERRUPT_ENABLE, 1U << DMA_LINE);
    dlavp_wake_on(DLAVP_DEVICE_INTERRUPT);

    dlavp_inference_start();
    copy((uintptr_t)original, far, sizeof original);
    copy(far, (uintptr_t)returned, sizeof returned);
    dlavp_inference_end();

    const int same = memcmp(original, returned, sizeof original) == 0;
    dlavp_print(same ? "the block came back whole\n" : "the block came back changed\n");
    return same ? 0 : 1;
}
