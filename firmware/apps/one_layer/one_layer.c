/* Programs one layer by hand: a 2 x 2 max pool on PDP, over one surface of int8. It runs on any configuration.
 *
 *     dlavp-cc one_layer.c -o one_layer.elf && dlavp run one_layer.yaml
 */
#include "dlavp/firmware/driver/nvdla.h"

enum { CORE = 0, SIDE = 32, HALF = SIDE / 2, LARGEST_ATOM = 32, MAX_POOL = 1, FROM_MEMORY = 1, INT8 = 0 };

/* A position is one atom of memory, with a byte for each channel. */
_Alignas(256) int8_t input[SIDE * SIDE * LARGEST_ATOM];
_Alignas(256) int8_t output[HALF * HALF * LARGEST_ATOM];

/* Writes a register that has one field, or whose other fields are zero. */
#define PUT(unit, name, field, value) DLAVP_WRITE(CORE, unit, name, DLAVP_SET(unit, field, value))

static void fill_input(uint32_t atom) {
    for (uint32_t i = 0; i < SIDE * SIDE * atom; ++i) input[i] = (int8_t)(i * i / 7);
}

static void program_reader(uint32_t atom) {
    PUT(pdp_rdma, S_POINTER, PRODUCER, 0);
    PUT(pdp_rdma, D_DATA_CUBE_IN_WIDTH, CUBE_IN_WIDTH, SIDE);
    PUT(pdp_rdma, D_DATA_CUBE_IN_HEIGHT, CUBE_IN_HEIGHT, SIDE);
    PUT(pdp_rdma, D_DATA_CUBE_IN_CHANNEL, CUBE_IN_CHANNEL, atom);
    PUT(pdp_rdma, D_FLYING_MODE, FLYING_MODE, FROM_MEMORY);
    PUT(pdp_rdma, D_SRC_BASE_ADDR_LOW, SRC_BASE_ADDR_LOW, (uintptr_t)input);
    PUT(pdp_rdma, D_SRC_LINE_STRIDE, SRC_LINE_STRIDE, SIDE * atom);
    PUT(pdp_rdma, D_SRC_SURFACE_STRIDE, SRC_SURFACE_STRIDE, SIDE * SIDE * atom);
    PUT(pdp_rdma, D_SRC_RAM_CFG, SRC_RAM_TYPE, DLAVP_DRAM);
    PUT(pdp_rdma, D_DATA_FORMAT, INPUT_DATA, INT8);
    DLAVP_WRITE(CORE, pdp_rdma, D_POOLING_KERNEL_CFG,
                DLAVP_SET(pdp_rdma, KERNEL_WIDTH, 2) | DLAVP_SET(pdp_rdma, KERNEL_STRIDE_WIDTH, 2));
}

static void program_pooling(uint32_t atom) {
    PUT(pdp, S_POINTER, PRODUCER, 0);
    PUT(pdp, D_DATA_CUBE_IN_WIDTH, CUBE_IN_WIDTH, SIDE);
    PUT(pdp, D_DATA_CUBE_IN_HEIGHT, CUBE_IN_HEIGHT, SIDE);
    PUT(pdp, D_DATA_CUBE_IN_CHANNEL, CUBE_IN_CHANNEL, atom);
    PUT(pdp, D_DATA_CUBE_OUT_WIDTH, CUBE_OUT_WIDTH, HALF);
    PUT(pdp, D_DATA_CUBE_OUT_HEIGHT, CUBE_OUT_HEIGHT, HALF);
    PUT(pdp, D_DATA_CUBE_OUT_CHANNEL, CUBE_OUT_CHANNEL, atom);
    DLAVP_WRITE(CORE, pdp, D_OPERATION_MODE_CFG,
                DLAVP_SET(pdp, POOLING_METHOD, MAX_POOL) | DLAVP_SET(pdp, FLYING_MODE, FROM_MEMORY));
    DLAVP_WRITE(CORE, pdp, D_POOLING_KERNEL_CFG,
                DLAVP_SET(pdp, KERNEL_WIDTH, 2) | DLAVP_SET(pdp, KERNEL_HEIGHT, 2) |
                    DLAVP_SET(pdp, KERNEL_STRIDE_WIDTH, 2) | DLAVP_SET(pdp, KERNEL_STRIDE_HEIGHT, 2));
    PUT(pdp, D_DST_BASE_ADDR_LOW, DST_BASE_ADDR_LOW, (uintptr_t)output);
    PUT(pdp, D_DST_LINE_STRIDE, DST_LINE_STRIDE, HALF * atom);
    PUT(pdp, D_DST_SURFACE_STRIDE, DST_SURFACE_STRIDE, HALF * HALF * atom);
    PUT(pdp, D_DST_RAM_CFG, DST_RAM_TYPE, DLAVP_DRAM);
    PUT(pdp, D_DATA_FORMAT, INPUT_DATA, INT8);
}

static int count_wrong_outputs(uint32_t atom) {
    int wrong = 0;
    for (uint32_t i = 0; i < HALF * HALF * atom; ++i) {
        const uint32_t x = i / atom % HALF;
        const uint32_t y = i / atom / HALF;
        int largest = INT8_MIN;
        for (uint32_t tap = 0; tap < 4; ++tap) {
            const int value = input[((2 * y + tap / 2) * SIDE + 2 * x + tap % 2) * atom + i % atom];
            if (value > largest) largest = value;
        }
        wrong += output[i] != largest;
    }
    return wrong;
}

int main(void) {
    dlavp_check_boot();
    const uint32_t atom = dlavp_boot->config.memory_atom;
    fill_input(atom);

    dlavp_inference_start();
    dlavp_region_start("programming");
    program_reader(atom);
    program_pooling(atom);
    dlavp_region_end("programming");
    PUT(pdp, D_OP_ENABLE, OP_EN, 1);
    PUT(pdp_rdma, D_OP_ENABLE, OP_EN, 1);
    /* Until the interrupt, both buffers belong to PDP. */
    dlavp_wait_for(CORE, DLAVP_DONE_PDP);
    dlavp_inference_end();

    const int wrong = count_wrong_outputs(atom);
    dlavp_print_number(wrong);
    dlavp_print(" outputs are wrong\n");
    return wrong != 0;
}
