/* A Linux process that drives nv_small by itself. It pools 8 channels of 32 x 32, sleeps until the interrupt, and saves
 * the result.
 *
 *     riscv64-linux-gnu-gcc -O2 -I ../../build/sdk/include pool.c -o pool && dlavp run pool.yaml
 */
#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#include "dlavp/firmware/driver/nvdla.h"

enum { SIDE = 32, HALF = SIDE / 2, ATOM = 8, INPUT_BYTES = SIDE * SIDE * ATOM, OUTPUT_BYTES = INPUT_BYTES / 4 };

/* With the default DRAM, the device tree reserves memory from here on. */
static const uint32_t input = 0xc0000000, output = 0xc0000000 + INPUT_BYTES;

static volatile uint32_t* registers;

enum {
#define DLAVP_UNIT(name, manual_name, base, older_base) BASE_##name = base,
#include "dlavp/models/nvdla/arch/registers/units.def"
};
#define REGISTER(unit, name) registers[(BASE_##unit + DLAVP_OFFSET_##unit##_##name) / 4]
#define PUT(unit, name, field, value) (REGISTER(unit, name) = DLAVP_SET(unit, field, value))

#define DESCRIBE_INPUT(unit)                                  \
    PUT(unit, D_DATA_CUBE_IN_WIDTH, CUBE_IN_WIDTH, SIDE);     \
    PUT(unit, D_DATA_CUBE_IN_HEIGHT, CUBE_IN_HEIGHT, SIDE);   \
    PUT(unit, D_DATA_CUBE_IN_CHANNEL, CUBE_IN_CHANNEL, ATOM); \
    PUT(unit, D_DATA_FORMAT, INPUT_DATA, 0)

static void start_pooling(void) {
    DESCRIBE_INPUT(pdp_rdma);
    PUT(pdp_rdma, D_FLYING_MODE, FLYING_MODE, 1);
    PUT(pdp_rdma, D_SRC_BASE_ADDR_LOW, SRC_BASE_ADDR_LOW, input);
    PUT(pdp_rdma, D_SRC_LINE_STRIDE, SRC_LINE_STRIDE, SIDE * ATOM);
    PUT(pdp_rdma, D_SRC_SURFACE_STRIDE, SRC_SURFACE_STRIDE, INPUT_BYTES);
    PUT(pdp_rdma, D_SRC_RAM_CFG, SRC_RAM_TYPE, DLAVP_DRAM);
    REGISTER(pdp_rdma, D_POOLING_KERNEL_CFG) =
        DLAVP_SET(pdp_rdma, KERNEL_WIDTH, 2) | DLAVP_SET(pdp_rdma, KERNEL_STRIDE_WIDTH, 2);

    DESCRIBE_INPUT(pdp);
    PUT(pdp, D_DATA_CUBE_OUT_WIDTH, CUBE_OUT_WIDTH, HALF);
    PUT(pdp, D_DATA_CUBE_OUT_HEIGHT, CUBE_OUT_HEIGHT, HALF);
    PUT(pdp, D_DATA_CUBE_OUT_CHANNEL, CUBE_OUT_CHANNEL, ATOM);
    REGISTER(pdp, D_OPERATION_MODE_CFG) = DLAVP_SET(pdp, POOLING_METHOD, 1) | DLAVP_SET(pdp, FLYING_MODE, 1);
    REGISTER(pdp, D_POOLING_KERNEL_CFG) = DLAVP_SET(pdp, KERNEL_WIDTH, 2) | DLAVP_SET(pdp, KERNEL_HEIGHT, 2) |
                                          DLAVP_SET(pdp, KERNEL_STRIDE_WIDTH, 2) |
                                          DLAVP_SET(pdp, KERNEL_STRIDE_HEIGHT, 2);
    PUT(pdp, D_DST_BASE_ADDR_LOW, DST_BASE_ADDR_LOW, output);
    PUT(pdp, D_DST_LINE_STRIDE, DST_LINE_STRIDE, HALF * ATOM);
    PUT(pdp, D_DST_SURFACE_STRIDE, DST_SURFACE_STRIDE, OUTPUT_BYTES);
    PUT(pdp, D_DST_RAM_CFG, DST_RAM_TYPE, DLAVP_DRAM);

    __sync_synchronize();
    PUT(pdp, D_OP_ENABLE, OP_EN, 1);
    PUT(pdp_rdma, D_OP_ENABLE, OP_EN, 1);
}

int main(void) {
    const int core = open("/dev/uio0", O_RDWR);
    registers = mmap(NULL, DLAVP_CORE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, core, 0);
    int8_t* bytes =
        mmap(NULL, INPUT_BYTES + OUTPUT_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, open("/dev/mem", O_RDWR), input);
    FILE* file = fopen("out/pooled.bin", "wb");
    if (registers == MAP_FAILED || bytes == MAP_FAILED || file == NULL) {
        perror("pool");
        return 1;
    }
    /* Each position holds its column. */
    for (int i = 0; i < INPUT_BYTES; ++i) bytes[i] = (int8_t)(i / ATOM % SIDE);

    start_pooling();
    uint32_t interrupts = 0;
    if (read(core, &interrupts, sizeof interrupts) != sizeof interrupts) return 1;
    REGISTER(glb, S_INTR_STATUS) = DLAVP_DONE_PDP;

    printf("%u interrupt\n", interrupts);
    return fwrite(bytes + INPUT_BYTES, OUTPUT_BYTES, 1, file) != 1 || fclose(file) != 0;
}
