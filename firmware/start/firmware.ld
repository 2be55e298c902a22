/* Everything goes at the start of DRAM. For a larger stack, link with -Wl,--defsym=__stack_size=BYTES. */
OUTPUT_ARCH(riscv)
ENTRY(_start)
EXTERN(_start)

PHDRS {
    code PT_LOAD FLAGS(5);
    data PT_LOAD FLAGS(6);
}

SECTIONS {
    . = 0x80000000;
    .text : { KEEP(*(.text.start)) *(.text.hot .text.hot.*) *(.text .text.*) } :code
    .rodata : { *(.rodata .rodata.*) }
    .init_array : ALIGN(4) {
        __init_array_start = .;
        KEEP(*(SORT_BY_INIT_PRIORITY(.init_array.*) .init_array))
        __init_array_end = .;
    }

    .data : ALIGN(64) {
        *(.data .data.*)
        __global_pointer$ = . + 0x800;
        *(.srodata .srodata.* .sdata .sdata.*)
    } :data
    /* There is one thread, so a C library's thread-local variables are used where they lie. */
    .tdata : { *(.tdata .tdata.*) }
    .tbss : { *(.tbss .tbss.* .tcommon) }
    PROVIDE(__thread_data = SIZEOF(.tdata) != 0 ? ADDR(.tdata) : ADDR(.tbss));
    PROVIDE(__thread_zeros = ADDR(.tbss));
    PROVIDE(__thread_end = ADDR(.tbss) + SIZEOF(.tbss));
    . = MAX(., ADDR(.tbss) + SIZEOF(.tbss));
    .bss : ALIGN(4) {
        __bss_start = .;
        *(.sbss .sbss.* .bss .bss.* COMMON)
        . = ALIGN(4);
        __bss_end = .;
    }
    /* The start-up code leaves these as they are, so that memory.load can fill them. */
    .noinit : { KEEP(*(.noinit .noinit.*)) }
    .stack : ALIGN(16) {
        . += DEFINED(__stack_size) ? __stack_size : 32K;
        __stack_top = .;
    }

    /DISCARD/ : { *(.eh_frame .eh_frame_hdr) }
}
