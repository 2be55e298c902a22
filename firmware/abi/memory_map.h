/* The host's address space and the registers of the platform's devices. Valid as C, C++ and preprocessed assembly.
 * Every register is 32 bits wide, takes aligned word accesses only, and is given as an offset into its device. */
#pragma once

#define DLAVP_TIMER_BASE 0x02000000
#define DLAVP_INTERRUPT_BASE 0x02001000
#define DLAVP_CONSOLE_BASE 0x02002000
#define DLAVP_CONTROL_BASE 0x02003000
#define DLAVP_LINK_BASE 0x02004000
#define DLAVP_DEVICE_SIZE 0x1000

/* An rv64gc host also has these standard devices. The PLIC's source n + 1 is line n, and its contexts are machine and
 * supervisor mode. The UART is a 16550 whose registers lie 4 bytes apart. The power switch is SiFive's test device. */
#define DLAVP_CLINT_BASE 0x03000000
#define DLAVP_CLINT_SIZE 0x10000
#define DLAVP_UART_BASE 0x03010000
#define DLAVP_UART_LINE 32
#define DLAVP_POWER_BASE 0x03011000
#define DLAVP_PLIC_BASE 0x0c000000
#define DLAVP_PLIC_SIZE 0x400000

/* Core n's registers start at DLAVP_CORE_BASE + n * DLAVP_CORE_SIZE. */
#define DLAVP_CORE_BASE 0x10000000
#define DLAVP_CORE_SIZE 0x40000
#define DLAVP_MAX_CORES 8

/* The cores see both memories at the same addresses as the host. With 32-bit addresses, DRAM ends after 2 GiB. */
#define DLAVP_SRAM_BASE 0x40000000
#define DLAVP_SRAM_MAX_SIZE 0x40000000
#define DLAVP_DRAM_BASE 0x80000000
#define DLAVP_DRAM_MAX_SIZE 0x400000000

/* Timer. Counts cycles of the host's clock, and raises the machine timer interrupt while TIME >= COMPARE. */
#define DLAVP_TIMER_TIME_LOW 0x0
#define DLAVP_TIMER_TIME_HIGH 0x4
#define DLAVP_TIMER_COMPARE_LOW 0x8 /* all ones at reset */
#define DLAVP_TIMER_COMPARE_HIGH 0xc

/* Interrupt controller. Raises the machine external interrupt while PENDING & ENABLE is not zero. Lines are levels:
 * clear them at their source. Bit n is core n. */
#define DLAVP_INTERRUPT_PENDING 0x0 /* read only */
#define DLAVP_INTERRUPT_ENABLE 0x4  /* zero at reset */
#define DLAVP_INTERRUPT_LINK_BIT 8  /* the lines above it are for a scenario's devices */
#define DLAVP_INTERRUPT_LINES 32

/* Console. */
#define DLAVP_CONSOLE_DATA 0x0 /* write: prints the low byte */

/* Control: the firmware's line to the simulation. Its accesses take no simulated time. */
#define DLAVP_CONTROL_EXIT 0x00            /* write: ends the simulation with this status */
#define DLAVP_CONTROL_INFERENCE_START 0x04 /* write: a marker; the value says which inference */
#define DLAVP_CONTROL_INFERENCE_END 0x08
#define DLAVP_CONTROL_OPERATOR_START 0x0c /* write: a host operator runs from here; the value says which */
#define DLAVP_CONTROL_OPERATOR_END 0x10
#define DLAVP_CONTROL_NEXT_SAMPLE 0x14  /* write: store the next sample in this slot's inputs; RESULT is its number */
#define DLAVP_CONTROL_FAULT 0x18        /* write: ends the simulation as a fault; the address of a C string says why */
#define DLAVP_CONTROL_CALL 0x1c         /* write: asks the platform for the service of this number, with ARGUMENT */
#define DLAVP_CONTROL_RESULT 0x20       /* read only: the answer to the last request */
#define DLAVP_CONTROL_REGION_START 0x24 /* write: a marker; the address of a C string names the region */
#define DLAVP_CONTROL_REGION_END 0x28
#define DLAVP_CONTROL_ARGUMENT 0x30 /* the first of DLAVP_CONTROL_ARGUMENTS words */
#define DLAVP_CONTROL_ARGUMENTS 4
#define DLAVP_NO_SAMPLE 0xffffffff

/* Link, present when the cores are on a card. They then see the card's DRAM at DLAVP_DRAM_BASE, and the host sees its
 * own. Copies queue up and run in order in each direction. The interrupt is raised when one ends. */
#define DLAVP_LINK_HOST_ADDRESS 0x00
#define DLAVP_LINK_CARD_ADDRESS 0x04
#define DLAVP_LINK_TO_CARD 0x08      /* write: queues a copy of this many bytes */
#define DLAVP_LINK_TO_HOST 0x0c      /* write: likewise */
#define DLAVP_LINK_TO_CARD_DONE 0x10 /* read only: copies finished since reset */
#define DLAVP_LINK_TO_HOST_DONE 0x14 /* read only: likewise */
#define DLAVP_LINK_CLEAR 0x18        /* write: lowers the interrupt */
