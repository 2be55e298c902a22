/* Linux's system calls on RISC-V, for programs without a C library. Valid as C and C++. Errors are negative results. */
#pragma once

#include <stdint.h>

#include "dlavp/firmware/abi/memory_map.h"

enum {
    SYS_dup3 = 24,
    SYS_ioctl = 29,
    SYS_mkdirat = 34,
    SYS_mount = 40,
    SYS_faccessat = 48,
    SYS_chdir = 49,
    SYS_openat = 56,
    SYS_close = 57,
    SYS_getdents64 = 61,
    SYS_read = 63,
    SYS_write = 64,
    SYS_ppoll = 73,
    SYS_exit = 93,
    SYS_clone = 220,
    SYS_execve = 221,
    SYS_mmap = 222,
    SYS_wait4 = 260,
    SYS_finit_module = 273,
};

enum { AT_FDCWD = -100, O_RDONLY = 0, O_RDWR = 2 };

static inline long system_call_6(long number, long a, long b, long c, long d, long e, long f) {
    register long a0 __asm__("a0") = a;
    register long a1 __asm__("a1") = b;
    register long a2 __asm__("a2") = c;
    register long a3 __asm__("a3") = d;
    register long a4 __asm__("a4") = e;
    register long a5 __asm__("a5") = f;
    register long a7 __asm__("a7") = number;
    __asm__ volatile("ecall" : "+r"(a0) : "r"(a1), "r"(a2), "r"(a3), "r"(a4), "r"(a5), "r"(a7) : "memory");
    return a0;
}

static inline long system_call(long number, long a, long b, long c) { return system_call_6(number, a, b, c, 0, 0, 0); }
static inline long open_file(const char* path, long flags) {
    return system_call(SYS_openat, AT_FDCWD, (long)path, flags);
}

/* Maps physical addresses at the same virtual ones, so that code for bare metal finds them. Returns 0 on failure. */
static inline int map_physical(uint64_t address, uint64_t bytes) {
    const long read_and_write = 3, shared_and_fixed = 0x11;
    const long memory = open_file("/dev/mem", O_RDWR);
    const long at = system_call_6(SYS_mmap, address, bytes, read_and_write, shared_and_fixed, memory, address);
    system_call(SYS_close, memory, 0, 0);
    return at == (long)address;
}
