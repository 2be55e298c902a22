/* What the host offers any firmware: the boot block, console, markers, time, sleep and memory. Valid as C and C++. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "dlavp/firmware/abi/boot.h"

#ifdef __cplusplus
extern "C" {
#endif

/* For a variable that a scenario's memory.load fills: start-up leaves it alone. */
#define DLAVP_LOADED __attribute__((section(".noinit"), aligned(256), used))

/* Bits of the mie and mip registers. */
#define DLAVP_TIMER_INTERRUPT (1U << 7)
#define DLAVP_DEVICE_INTERRUPT (1U << 11)

extern const struct dlavp_boot* dlavp_boot;

/* Device accesses are ordered with memory accesses, as the cores read and write memory too. */
static inline void dlavp_write(uintptr_t address, uint32_t value) {
    __asm__ volatile("" ::: "memory");
    *(volatile uint32_t*)address = value;
}
static inline uint32_t dlavp_read(uintptr_t address) {
    const uint32_t value = *(volatile uint32_t*)address;
    __asm__ volatile("" ::: "memory");
    return value;
}

static inline void dlavp_control(uint32_t offset, uint32_t value) { dlavp_write(DLAVP_CONTROL_BASE + offset, value); }

/* These delimit cycles.total. */
static inline void dlavp_inference_start(void) { dlavp_control(DLAVP_CONTROL_INFERENCE_START, 0); }
static inline void dlavp_inference_end(void) { dlavp_control(DLAVP_CONTROL_INFERENCE_END, 0); }

/* These delimit a named region, whose cycles go into the result. */
static inline void dlavp_region_start(const char* name) { dlavp_control(DLAVP_CONTROL_REGION_START, (uintptr_t)name); }
static inline void dlavp_region_end(const char* name) { dlavp_control(DLAVP_CONTROL_REGION_END, (uintptr_t)name); }

#ifdef DLAVP_LINUX_PROCESS
/* A process cannot wait for interrupts by itself, so firmware/linux/process.c does it through the kernel. */
#define dlavp_set_alarm dlavp_set_process_alarm
void dlavp_sleep(void);
uint32_t dlavp_pending_interrupts(void);
#else
/* Sleeps until an interrupt that is set in mie is pending. It need not be taken. */
static inline void dlavp_sleep(void) { __asm__ volatile("wfi" ::: "memory"); }
static inline void dlavp_wake_on(uint32_t interrupts) { __asm__ volatile("csrs mie, %0" ::"r"(interrupts)); }
static inline uint32_t dlavp_pending_interrupts(void) {
    uint32_t pending;
    __asm__ volatile("csrr %0, mip" : "=r"(pending));
    return pending;
}
#endif

/* Cycles of the host's clock since reset. */
uint64_t dlavp_time(void);
/* The timer's interrupt is pending from this time on. */
void dlavp_set_alarm(uint64_t time);

void dlavp_print(const char* text);
void dlavp_print_number(int64_t number);

/* Ends the run with exit status 3 and this message. */
__attribute__((noreturn)) void dlavp_fault(const char* why);

/* Faults unless the boot block is there, and has all that this header knows of. */
void dlavp_check_boot(void);

/* A parameter of the cores, such as DLAVP_TAG_winograd. */
uint32_t dlavp_parameter(enum dlavp_tag tag);

/* Takes memory from the boot block's heap for good, as it is. The alignment is a power of two. */
void* dlavp_allocate(size_t bytes, size_t alignment);

/* Asks the platform for a service, and returns its answer. */
uint32_t dlavp_call(uint32_t service, uint32_t a, uint32_t b, uint32_t c, uint32_t d);

void* memcpy(void* to, const void* from, size_t bytes);
void* memmove(void* to, const void* from, size_t bytes);
void* memset(void* to, int value, size_t bytes);
int memcmp(const void* a, const void* b, size_t bytes);

#ifdef __cplusplus
}
#endif
