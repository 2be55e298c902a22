/* The first instructions: a stack, zeroed statics, constructors, then main. Its result is the exit status. */
#include "dlavp/firmware/abi/memory_map.h"

#if __riscv_xlen == 64
#define LOAD_POINTER ld
#define STORE_POINTER sd
#else
#define LOAD_POINTER lw
#define STORE_POINTER sw
#endif

    .section .text.start, "ax"
    .globl _start
    .type _start, @function
_start:
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    la sp, __stack_top
    mv s0, a0
#ifdef __riscv_flen
    li t0, 0x2000 /* mstatus.FS turns the floating-point unit on. */
    csrs mstatus, t0
#endif

    la a0, __bss_start
    li a1, 0
    la a2, __bss_end
    sub a2, a2, a0
    call memset
    STORE_POINTER s0, dlavp_boot, t0

    la s0, __init_array_start
    la s1, __init_array_end
1:  beq s0, s1, 2f
    LOAD_POINTER t0, 0(s0)
    addi s0, s0, __SIZEOF_POINTER__
    jalr t0
    j 1b

2:  call main
    li t0, DLAVP_CONTROL_BASE
    sw a0, DLAVP_CONTROL_EXIT(t0)
3:  j 3b
    .size _start, . - _start

    .section .sbss, "aw", @nobits
    .globl dlavp_boot
    .balign __SIZEOF_POINTER__
dlavp_boot:
    .zero __SIZEOF_POINTER__
