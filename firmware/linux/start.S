/* The first instructions of a Linux process. It passes the stack, which holds the arguments, to start_process. */
    .globl _start
    .type _start, @function
_start:
    .option push
    .option norelax
    la gp, __global_pointer$
    .option pop
    mv a0, sp
    call start_process
    li a7, 93 /* exit */
    ecall
    .size _start, . - _start

/* With this defined here, the start-up code for bare metal stays in its library. */
    .section .sbss, "aw", @nobits
    .globl dlavp_boot
    .balign 8
dlavp_boot:
    .zero 8
