/* What picolibc asks of a platform. dlavp-cc --libc compiles this into each program. */
#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#include "dlavp/firmware/start/host.h"

extern char __thread_data[], __thread_zeros[], __thread_end[];

/* This comes before the program's own constructors, which may set errno. */
__attribute__((constructor(101))) static void start_thread(void) {
    memset(__thread_zeros, 0, (uintptr_t)__thread_end - (uintptr_t)__thread_zeros);
    __asm__ volatile("mv tp, %0" ::"r"(__thread_data));
}

static int put(char letter, FILE* stream) {
    (void)stream;
    dlavp_write(DLAVP_CONSOLE_BASE + DLAVP_CONSOLE_DATA, (uint8_t)letter);
    return (uint8_t)letter;
}

static int get(FILE* stream) {
    (void)stream;
    return _FDEV_EOF;
}

static FILE console = FDEV_SETUP_STREAM(put, get, NULL, _FDEV_SETUP_RW);
FILE* const stdin = &console;
FILE* const stdout = &console;
FILE* const stderr = &console;

/* malloc shares the heap with dlavp_allocate, and copes with the gaps. */
void* sbrk(ptrdiff_t bytes) {
    const uintptr_t used = (uintptr_t)dlavp_allocate(0, 1) - dlavp_boot->heap.address;
    if (bytes >= 0 && (size_t)bytes <= dlavp_boot->heap.bytes - used) return dlavp_allocate(bytes, 1);
    errno = ENOMEM;
    return (void*)-1;
}

void _exit(int status) {
    for (;;) dlavp_control(DLAVP_CONTROL_EXIT, status);
}

/* A failed assertion ends here. */
void abort(void) { dlavp_fault("abort was called"); }
