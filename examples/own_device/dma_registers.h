/* The DMA engine's registers, for the model and the firmware alike. */
#pragma once

#define DMA_SOURCE_LOW 0x00
#define DMA_SOURCE_HIGH 0x04
#define DMA_DESTINATION_LOW 0x08
#define DMA_DESTINATION_HIGH 0x0c
#define DMA_START 0x10  /* Writing starts a copy of this many bytes. */
#define DMA_STATUS 0x14 /* Writing returns it from DMA_DONE or DMA_ERROR to DMA_IDLE. */

#define DMA_IDLE 0
#define DMA_BUSY 1
/* The interrupt is raised in these two. */
#define DMA_DONE 2
#define DMA_ERROR 3
